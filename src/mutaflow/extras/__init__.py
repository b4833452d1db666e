"""Extras: the mutants that Stryker lacks, which heuristics or an LLM make.

A stock engine tests them. Each is injected into a copy of the code behind a `false`, which the
engine's own Boolean mutant turns into `true`. In the order of a run:

- `discovery` finds a target's extras, and has its language inject them.
- `session` runs the engine on the injected code, and maps its verdicts back.
- `verdicts` keeps and reuses those verdicts, and holds the steps of the extras stage.

`protocol` says what all this needs of a language.
"""
