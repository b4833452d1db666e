"""What `improve` needs of the stand-in engine and language, and a project whose provider answers from a script.

Numbers from 100 up are mutated at level Standard only, and those from 1000 up do not compile.
"""

import ast
import json
import sys
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

import toy_engine
from driving import STAGES
from toy import SHOP
from toy_engine import *  # noqa: F403
from toy_extras import ToyWithExtras
from toy_language import span_of

from mutaflow.improve import protocol, test_files
from mutaflow.improve.protocol import CheckedTest, Fault, FileStructure, InsertionPoint, Reason
from mutaflow.llm.asking import Asker
from mutaflow.llm.protocol import Answer
from mutaflow.model.mutants import Status, Test, Verdict
from mutaflow.model.results import CleanRun
from mutaflow.model.text import Span
from mutaflow.syntax.tree import ABSENT, Parsed

PATCH = "StrykerOutput/improve/tests.patch"
NAME_SUFFIX = "_{}"


def test_writing():
    return sys.modules[__name__]


class Improving(ToyWithExtras):
    """The script gives each source file its answers in turn: a list of tests, an `Answer`, or something to raise."""

    MODULE = __name__

    @classmethod
    def scripted(cls, folder, script, files=SHOP, options=None, **target):
        project = cls.create(folder, files, **target)
        llm = {"command": ["scripted"], "prices": {"input": 0, "output": 0}}
        options = {**(options or {}), "llm": llm | (options or {}).get("llm", {})}
        stage = f"  improve: {{uses: improve, with: {json.dumps(options)}}}\n"
        project.edit("pipeline.yaml", STAGES, STAGES + stage)
        vars(project).update(script=script, prompts=[])
        return project

    def finish(self, arguments, env):
        with (
            mock.patch.object(protocol, "parse", _without_trees),
            mock.patch("mutaflow.improve.improvement.asker_for", lambda settings, _: Asker(self, settings)),
        ):
            return super().finish(arguments, env)

    def require_ready(self):
        pass

    def worst_case_usd(self, question):
        return 0.25

    def ask(self, question):
        self.prompts.append(question.prompt)
        answers = self.script.get(self.asked[-1], [])
        answer = answers.pop(0) if answers else []
        if isinstance(answer, BaseException):
            raise answer
        return answer if isinstance(answer, Answer) else answering(answer)

    @property
    def asked(self):
        return [prompt.partition("\n")[0].removeprefix("# Source: ") for prompt in self.prompts]

    def report(self):
        return json.loads(self.read("StrykerOutput/improve/report.json"))

    def kills(self):
        tests = self.report()["tests"]
        return {test["name"]: [kill["original"] for kill in test["kills"]] for test in tests}


def _without_trees(target_model, texts):
    return [Parsed(text, ABSENT, [], [], "") for _, text in texts]


def answering(tests, equivalent=()):
    return Answer({"tests": tests, "equivalent": list(equivalent)}, 0.25)


def check_that(claim, name, file="tests/shop.toy"):
    return {"file": file, "suite": "", "imports": [], "code": f"def test_{name}(): assert {claim}"}


def level(run, target):
    return target.stryker.get("mutation-level", "")


@contextmanager
def session(run, job):
    with toy_engine.session(run, job) as opened:
        if level(run, job.target):
            listed = map(_at_its_level, opened.discovery.mutants)
            if level(run, job.target) == "Basic":
                listed = (found for found in listed if found.mutant.mutator != "String")
            opened.discovery = replace(opened.discovery, mutants=tuple(listed))
        yield opened


def _at_its_level(listed):
    number = int(listed.mutant.replacement) if listed.mutant.replacement.isdigit() else 0
    mutant = replace(listed.mutant, mutator="String" if number > 100 else "Arithmetic")
    return replace(listed, mutant=mutant, settled=Verdict(Status.COMPILE_ERROR) if number > 1000 else None)


def clean_runs(run, target, times, seconds):
    for number in range(times):
        names, tests = {"is_first_run": number == 0}, {}
        for file in toy_engine.layout(run, target).code:
            exec(run.tree.read(file), names)
            tests |= {name: Test(name, name, file) for name in names if name.startswith("test_") and name not in tests}
        yield CleanRun({test: _failure(names[name]) for name, test in tests.items()})


def _failure(test):
    try:
        test()
    except Exception as error:
        return repr(error)
    return ""


def fragment_of(proposal):
    return proposal.code


def check_test(fragment, structure):
    if "assert" not in fragment.text.value:
        return Fault(Reason.ASSERTS_NOTHING)
    name = ast.parse(fragment.text.value).body[0].name
    return CheckedTest(Span(0, len(fragment.text)), name, len(f"def {name}"), ())


def structure_of(file, example):
    names = frozenset(function.name for function in ast.parse(file.text.value).body)
    return FileStructure({"": test_files.end_of_file(file.text)}, InsertionPoint(0), names, {}, "    ")


def empty_file(neighbour, path):
    return ""


def match_score(test, candidate):
    return test.name == candidate.name


def logging_calls(file):
    for node in ast.walk(ast.parse(file.text.value)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "str":
            yield "str", span_of(file.text, node)
