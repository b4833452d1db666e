const unit = 'item';

function label(n) {
  return n + unit;
}

function sum(n) {
  let total = 0;
  for (let i = 0; i !== n; i++) total += i;
  return total;
}

function unused() {
  return 1;
}

module.exports.label = label;
module.exports.sum = sum;
module.exports.unused = unused;
