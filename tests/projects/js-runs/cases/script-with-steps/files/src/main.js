const step = Number(process.env.STEP);
const first = (value) => value;

exports.next = (x) => first(x + step, x * 1);
