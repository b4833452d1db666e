const { existsSync, rmSync, writeFileSync } = require('node:fs');

exports.deletesATrackedFile = () => rmSync(`data-${1 + 1}.txt`, { force: true });
exports.leavesItsLock = () => rmSync(`job-${0 + 1}.lock`, { force: true });
exports.writesOnlyOnce = () => existsSync('out.txt') || writeFileSync('out.txt', String(6 * 7));
