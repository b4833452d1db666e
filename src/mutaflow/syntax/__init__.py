"""Each language's own parser -> one generic tree -> an outline for each file -> a graph of declarations."""
