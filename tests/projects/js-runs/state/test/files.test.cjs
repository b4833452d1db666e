const assert = require('node:assert');
const { execFileSync } = require('node:child_process');
const { readFileSync, writeFileSync } = require('node:fs');
const files = require('../src/files.cjs');

describe('files', () => {
  it('needs a clean checkout', () => {
    readFileSync('data-0.txt');
    writeFileSync('job-1.lock', '', { flag: 'wx' });
    files.leavesItsLock();
    files.deletesATrackedFile();
  });

  it('reads what was written', () => {
    files.writesOnlyOnce();
    assert.equal(readFileSync('out.txt', 'utf8'), '42');
  });

  it('starts the tool with no variables', () => {
    assert.equal(execFileSync(process.execPath, ['src/tool.cjs', '4'], { env: {}, encoding: 'utf8' }), '7');
  });
});
