export default {
  mutate: ['src/*.cjs'],
  mochaOptions: { spec: [`${import.meta.dirname}/test/*.cjs`] },
  incremental: true,
  reporters: ['dashboard'],
};
