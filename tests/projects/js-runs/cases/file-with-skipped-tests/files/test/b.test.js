(require('../src/flag.js').isOn() ? it : it.skip)('needs a service', () => {
  throw new Error('there is none');
});
