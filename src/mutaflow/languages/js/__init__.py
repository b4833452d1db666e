"""JavaScript and TypeScript, mutated by StrykerJS. The rest of mutaflow calls only engine.py."""
