export default { test: { env: { TZ: 'Asia/Tokyo' }, globalSetup: './setup.js' } };
