module.exports = { testEnvironment: require.resolve('./environment.cjs') };
