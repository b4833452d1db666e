global.assert = require('node:assert');
