globalThis.fromTheSetUp = 2;
