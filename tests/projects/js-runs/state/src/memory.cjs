const kept = new Map();
const remembered = (key, compute) => kept.get(key) ?? kept.set(key, compute()).get(key);
const basket = { total: 0 };

exports.basket = basket;
exports.checkedInALaterStep = (price) => (basket.total = basket.total + price);
exports.testedAfterItsNeighbour = (user) => user.age + 1;
exports.behindAMemo = (side) => remembered(side, () => side * side);
exports.keptInAGlobal = () => (globalThis.known ??= 6 * 7);
exports.checkedInTheTearDown = (open) => open + 1;
