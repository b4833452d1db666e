"""The commands that are not stages, each with its module and its line in `mutaflow --help`.

A command's module has `configure(parser)` and `main(arguments) -> int | None`. `arguments.pipeline`
is what to hand to `pipeline.load.load`. In a module with `FORWARDS = True`, the arguments that the
parser does not know are in `arguments.forwarded`.
"""

ADMIN_COMMANDS = {
    "list": ("mutaflow.pipeline.admin", "list the stages, their tasks, or the files that those depend on"),
    "info": ("mutaflow.pipeline.admin", "say whether a task would run and why, and list its files"),
    "forget": ("mutaflow.pipeline.admin", "make tasks run again"),
    "clean": ("mutaflow.pipeline.admin", "delete the files that tasks created, but never the baseline"),
}
"""The commands that `doit` has too."""

COMMANDS = {
    "init": ("mutaflow.cli.init", "find the targets in a repository, and write pipeline.yaml"),
    "estimate": ("mutaflow.cli.estimate", "count the mutants, and predict a full run's time and score from a sample"),
    "explain": ("mutaflow.cli.explain", "say what the next run would test again, and why"),
    "audit": ("mutaflow.cli.audit", "check the ledger's verdicts against your own test command"),
    "plan": ("mutaflow.cli.plan", "say how many machines the stale mutants are worth, and balance their parts"),
    "merge": ("mutaflow.cli.merge", "check the results of `mutate --part K/N`, and join them in the ledger"),
    "publish": ("mutaflow.cli.publish", "show the last run in the CI service; write the files that services read"),
    "comment": ("mutaflow.cli.comment", "show the last run on its pull request, in Azure Repos or on GitHub"),
    "dashboard": ("mutaflow.cli.dashboard", "send the last run's report, with its source, to the Stryker dashboard"),
    "survivors": ("mutaflow.cli.survivors", "list the survivors as a ranked work list, each with an id"),
    "check": ("mutaflow.cli.check", "test only the mutants with these ids, and say whether they are killed"),
    "tests": ("mutaflow.cli.tests", "say whether each test kills any of the mutants that it reaches"),
    "accept": ("mutaflow.cli.accept", "record chosen survivors in the baseline, with a reason"),
    "improve": ("mutaflow.cli.improve", "ask a model for tests, and keep those that provably kill survivors"),
    "watch": ("mutaflow.cli.watch", "test what each save reaches, and keep compilers and test hosts up"),
    "serve": ("mutaflow.cli.serve", "answer an editor in the Mutation Server Protocol"),
    "hook": (
        "mutaflow.cli.hook",
        "gate the uncommitted changes in a time budget, for a coding agent or pre-commit",
    ),
    "mcp": ("mutaflow.cli.mcp", "answer a coding agent in the Model Context Protocol"),
    **ADMIN_COMMANDS,
    "cache": ("mutaflow.cli.cache", "show the size of the workspaces and installed tools, or delete them"),
    "stryker-net": ("mutaflow.cli.stryker_net", "run one .NET project from a Stryker config"),
    "slices": ("mutaflow.cli.slices", "run the slices of a mutation-slices.json"),
    "xunit-v3": ("mutaflow.cli.xunit_v3", "look at an xunit.v3 project, and at what a shim would leave out"),
}

HANDED_TO_WATCH = ("run", "survivors", "check", "tests", "accept", "explain")
"""The commands that a running `mutaflow watch` carries out. `run` stands for every stage."""
