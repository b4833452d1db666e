exports.isOn = () => false;
