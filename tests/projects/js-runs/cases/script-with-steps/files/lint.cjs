// Like a formatter, it rejects any other text.
process.exit(require('node:fs').readFileSync('src/main.js', 'utf8').includes('(x + step, x * 1)') ? 0 : 1);
