it('leaves its coverage', () => require('node:fs').writeFileSync('coverage.txt', ''));
