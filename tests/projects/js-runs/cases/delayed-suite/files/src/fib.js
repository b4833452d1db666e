const known = new Map();

function fib(n) {
  if (known.has(n)) return known.get(n);
  const value = n < 2 ? n : fib(n - 1) + fib(n - 2);
  known.set(n, value);
  return value;
}

module.exports = fib;
