import { readFileSync } from 'node:fs';

if (!/^export.*a \+ b.*a \* 2;\s+}\s*$/s.test(readFileSync('src/main.ts', 'utf8'))) process.exit(1);
