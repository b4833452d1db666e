"""Fails when a slice has too many survivors."""

import json

from mutaflow.stage import Context, GateFailed, Option, Plan, say

EACH = ("slice",)
OPTIONS = {"most": Option(int, 0, "How many survivors a slice may have.", minimum=0)}


def plan(context: Context) -> Plan:
    return Plan(inputs=(report_of(context),))


def run(context: Context) -> None:
    files = json.loads((context.root / report_of(context)).read_bytes())["files"]
    mutants = [mutant for file in files.values() for mutant in file["mutants"]]
    survivors = sum(mutant["status"] in ("Survived", "NoCoverage") for mutant in mutants)
    if survivors > context.options["most"]:
        raise GateFailed(f"{context.slice.name} has {survivors} survivors", "Kill some, or raise `most`.")
    say(f"{context.slice.name} has {survivors} survivors")


def report_of(context: Context) -> str:
    return f"StrykerOutput/slice-{context.slice.name}/reports/mutation-report.json"
