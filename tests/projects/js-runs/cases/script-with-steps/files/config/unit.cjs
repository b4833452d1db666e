module.exports = { rootDir: '..', preset: './config/preset/jest-preset.js', setupFiles: ['<rootDir>/config/setup.cjs'] };
