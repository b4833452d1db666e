"""Measurements of mutaflow from the outside, beside stock Stryker. See docs/internals/performance.md."""
