require('node:fs').unlinkSync('coverage.txt');
