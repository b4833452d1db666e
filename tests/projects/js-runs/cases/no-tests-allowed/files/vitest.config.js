export default { test: { include: ['spec/**'] } };
