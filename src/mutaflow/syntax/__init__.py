"""Source code as a graph of declarations.

Each language's own parser gives a generic syntax tree, from which an outline of the file is made.
The outlines of all files are then linked into the graph.
"""
