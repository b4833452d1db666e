export default {
  mutate: ['src/*.cjs'],
  mochaOptions: { spec: [`${import.meta.dirname}/test/*.cjs`] },
  vitest: { related: false }, // Vitest does not follow require()
  incremental: true,
  reporters: ['dashboard'],
};
