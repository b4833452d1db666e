"""A folder as `verify` leaves it, from made-up results."""

import json
from contextlib import suppress
from dataclasses import replace

from mutaflow.stages import verify
from reports.samples import context_after, result, sliced
from toy import Toy

from mutaflow.core.baseline import Baseline, BaselineEntry, save
from mutaflow.model.errors import GateFailed
from mutaflow.model.mutants import Test

MARKUP = (
    "##vso[task.complete]\n::error::x ##[group] ``` ` </code><img src=x> [a](http://b) @<c> | %0A ]]> \x00\udcff {0}"
)


class Judged(Toy):
    def judge(self, *results, accepted=(), **how):
        self.write("pipeline.yaml", "not read by publish or comment")
        save(self.root, Baseline(tuple(BaselineEntry.of(survivor, {}) for survivor in accepted)))
        code = 1
        with suppress(GateFailed):
            verify.run(context_after(self.root, sliced(result("k", "Killed"), *results, **how)))
            code = 0
        self.ended(code)
        return self

    def judge_markup(self):
        """Two survivors, one of them accepted, with markup wherever a user's text goes."""
        plain = result("m", file=f"src/{MARKUP}")
        new = replace(
            plain,
            mutant=replace(plain.mutant, mutator=MARKUP),
            identity=replace(plain.identity, declaration=MARKUP, original=MARKUP, replacement=MARKUP),
        )
        old = replace(new, identity=replace(new.identity, id="old"))
        tests = {key: Test(key, f"```{MARKUP}") for key in ("k1", "k2")}
        return self.judge(new, old, accepted=[old], source=MARKUP, tests=tests)

    def ended(self, code, **more):
        facts = {"command": "verify", "exit_code": code, "has_findings": True, **more}
        self.write("StrykerOutput/last-run.json", json.dumps(facts))
