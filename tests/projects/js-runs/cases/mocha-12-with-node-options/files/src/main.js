let known;

exports.answer = () => known || (known = 6 * 7);
