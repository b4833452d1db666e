"""Uses all of the stage API, and shows what it was given."""

import json
from pathlib import Path

from mutaflow.stage import Context, GateFailed, Option, Plan, RunFailed, Untrusted, UsageError, say, show, warn

EACH = ("slice", "target", None)
OPTIONS = {
    "count": Option(int, 1, "How many.", minimum=0, maximum=9),
    "share": Option(float, 0.5, "How much.", 0, 100),
    "title": Option(str, "none"),
    "strict": Option(bool, False),
    "names": Option(list),
    "table": Option(dict),
}
FLAGS = {
    "top_n": Option(int, 3, "How many to show.", minimum=1),
    "again": Option(bool, False, "Run whatever holds."),
    "fail": Option(str, "", "How to fail."),
}
ERRORS = {"gate": GateFailed, "run": RunFailed, "usage": UsageError, "untrusted": Untrusted, "other": KeyError}


def precheck(context: Context) -> None:
    if context.flags["fail"] == "early":
        raise UsageError("refused before any work", "Leave --fail out.")


def plan(context: Context) -> Plan:
    return Plan(
        inputs=("src/*.toy", context.output / "summary.json"),
        outputs=(output_of(context),),
        stamp={"tool": [1, 2]},
        cleanable=context.target is not None,
        always=context.flags["again"],
    )


def run(context: Context) -> None:
    if context.flags["fail"]:
        raise ERRORS[context.flags["fail"]]("it failed", "Try again.")
    seen = {
        "root is the current folder": context.root.samefile(Path.cwd()),
        "output": context.output.relative_to(context.root).as_posix(),
        "name": context.name,
        "options": dict(context.options),
        "flags": dict(context.flags),
        "target": context.target and [context.target.name, context.target.engine, context.target.project],
        "slice": context.slice and context.slice.name,
        "targets": [target.name for target in context.targets],
        "own_slices": [slice.name for slice in context.own_slices],
        "slices": [slice.name for slice in context.slices],
        "leads_to": {uses: context.leads_to(uses) for uses in ("mutate", "verify")},
        "declared": [dict(context.declared["verify", ""]), dict(context.declared["./tools/floor.py", "prices"])],
        "workers": context.run.workers,
    }
    (context.root / "seen").mkdir(exist_ok=True)
    (context.root / output_of(context)).write_bytes(json.dumps(seen, indent=2).encode() + b"\n")
    say("tour: said")
    show("tour: shown ##vso[task.complete]")
    warn("tour: warned")


def skipped(context: Context) -> None:
    show(f"tour: skipped {output_of(context)}")


def output_of(context: Context) -> str:
    unit = context.slice or context.target
    return f"seen/{context.name}-{unit.name}.json" if unit else f"seen/{context.name}.json"
