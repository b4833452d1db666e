exports.loadedInAHook = 2 * 3;
