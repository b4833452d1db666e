"""Source code as tokens and named declarations.

Each language's own parser gives a generic syntax tree, from which an outline of the file is made.
The outlines of a target's files together are its program.
"""
