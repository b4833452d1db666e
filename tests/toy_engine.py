"""A stand-in engine that really mutates and tests, in milliseconds: each whole number n in `src/*.toy` becomes n + 1.

`python -m toy_engine` is mutaflow with this engine. TOY_FAULT makes it misbehave, as the real ones do.
"""

import ast
import os
import sys
import time
import traceback
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from toy_language import Program, span_of

from mutaflow.core.kills import KillQuestion
from mutaflow.languages import ENGINES
from mutaflow.languages.protocol import BuiltInJob, Effect, Exclusions, Layout
from mutaflow.languages.runner import Ending, Group, RunResult, Suite
from mutaflow.model.errors import RunFailed
from mutaflow.model.footprints import FILE, VARIABLE, Footprint, Unit, bits_of, joined
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Mutant, Status, Test, Verdict
from mutaflow.model.results import CleanRun
from mutaflow.model.text import Text
from mutaflow.system import globs, processes, workspace
from mutaflow.system.files import digest

TOOL, LANGUAGE, SUFFIXES = "stryker-js", "python", (".toy",)


def check(tree, target):
    return []


def likely_sources(tree, target):
    files = [
        path for path in globs.matching(tree.files, [f"{target.project}/src/**/*.toy"]) if path not in tree.git_ignored
    ]
    return globs.chosen(files, target.mutate, target.exclude)


def cache_key(tree, target):
    return os.environ.get("TOY_VERSION", "1")


def may_depend_on(run, target, paths):
    return bool(globs.matching(paths, _within(target, "**")))


def _within(target, glob):
    """The glob in the target's own folder, and in those that it `uses`."""
    return [f"{folder}/{glob}" for folder in (target.project, *target.stryker.get("uses", ()))]


def doctor(run, target):
    return []


def layout(run, target):
    code, settings, data = (
        tuple(globs.matching(run.tree.files, _within(target, glob))) for glob in ("**/*.toy", "*.cfg", "data")
    )
    sources, settings = tuple(likely_sources(run.tree, target)), {path: run.tree.hash(path) for path in settings}
    return Layout(sources, code, settings, data, {"toy": cache_key(run.tree, target)})


def read(data):
    return Text(data.decode())


def copies_layout(mutant):
    return False


def program(run, target, layout):
    return Program({file: run.tree.read(file).decode() for file in layout.code})


def is_long(run, target, tokens):
    return "TOY_LONG" in os.environ


def exclusions(run, target):
    return Exclusions(target.stryker.get("excluded", ()))


def guarded(effect):
    return "false and " + {Effect.NOTHING: "None", Effect.THROW: "{}[None]", Effect.LOOP: "hang()"}[effect] + "; "


def build(run, target):
    workspace.sync(run.tree, f"{target.name} False")


def find_targets(tree, note):
    return []


def unheld(run, targets, files):
    held = {path for target in targets for path in likely_sources(run.tree, target)}
    return [path for path in files if path.startswith("src/") and path.endswith(SUFFIXES) and path not in held]


def ci_tools(tree, targets):
    return {}


def viewer(run, target):
    return ""


@contextmanager
def session(run, job):
    run.count("engine_invocations")
    overlay = {file: text.value.encode() for file, text in job.texts.items()}
    space = workspace.sync(run.tree, f"{job.target.name} {bool(overlay)}", overlay)
    with ExitStack() as stack:
        if pids := os.environ.get("TOY_CHILD"):
            child = stack.enter_context(
                processes.started([sys.executable, "-S", "-c", "open(0).read()"], cwd=space.root, stdin=-1)
            )
            with open(pids, "a") as file:
                file.write(f"{child.pid}\n")
        yield Session(job, space.root, layout(run, job.target).code)


def mutants(run, target, files):
    with session(run, BuiltInJob(target, files)) as opened:
        return opened.discover(None).mutants


def clean_runs(run, target, times, seconds):
    result, _ = Command(run, target).run(None, None, None)
    yield CleanRun(aborted=result.message)


def test_command(run, target):
    return lambda: nullcontext(Command(run, target))


class Command:
    line, folders = "toy test", ()

    def __init__(self, run, target):
        self._run, self._target = run, target

    def run(self, mutant, allowance, stop):
        overlay = {}
        if mutant:
            text = read(self._run.tree.read(mutant.file))
            overlay[mutant.file] = text.replace(text.span(mutant.location), mutant.replacement).value.encode()
        space = workspace.sync(self._run.tree, "command", overlay)
        try:
            Session(BuiltInJob(self._target, ()), space.root, layout(self._run, self._target).code)
        except RunFailed as failure:
            return RunResult(Ending.FAILED, message=failure.what), 0
        except Hung:
            return RunResult(Ending.TIMED_OUT), 0
        return RunResult(Ending.PASSED), 0


class Hung(BaseException):
    pass


class Session:
    """It is its own recorder. Each function is a unit."""

    awaiting_coverage = ()

    def __init__(self, job, root, files):
        self._fault, self._root = os.environ.get("TOY_FAULT"), root
        self.recorder = None if self._fault == "records nothing" else self
        self._mutants, self._active, self._hit, tests = [], None, set(), {}
        self.units, self._sites, self._ran, self._reads = {}, {}, set(), set()
        self._names = {"switch": self._switch, "hang": self._hang, "read": self._read, "variable": self._variable}
        self._names["entered"] = lambda number: self._ran.add(number)
        for file in files:
            text = Text((root / file).read_bytes().decode())
            module = ast.parse(text.value)
            tests |= {f.name: Test(f.name, f.name, file, f.lineno) for f in module.body if f.name.startswith("test_")}
            for function in module.body:
                self._add_unit(function, file, text, job)
            exec(compile(ast.fix_missing_locations(module), file, "exec"), self._names)
        hits, clean = {}, {}
        for test in tests:
            self._hit = hits[test] = set()
            if failure := self._run(test):
                raise RunFailed(f"{test} fails before any mutation: {failure}")
            clean[test] = self._take_footprint()
        self._hit = set()
        listed = [
            DiscoveredMutant(m, Coverage(frozenset(t for t in tests if m.id in hits[t])), site=self._sites[m])
            for m in self._mutants
        ]
        self.discovery = Discovery(tuple(listed), tests, clean if self.recorder else {})

    def _add_unit(self, function, file, text, job):
        """A later function of one name takes the place of an earlier one."""
        name = f"{function.name} in {file}" if function.name in self.units else function.name
        hashed, first = digest(f"{file in job.files} {ast.dump(function)}"), len(self._mutants)
        if file in job.files:
            self._instrument(function, file, text, bool(job.texts))
        self._sites |= {mutant: f"{name} {hashed} {rank}" for rank, mutant in enumerate(self._mutants[first:])}
        function.body.insert(0, ast.parse(f"entered({len(self.units)})").body[0])
        self.units[name] = Unit(hashed, file=file, line=function.lineno)

    def shared(self):
        return Footprint()

    def read_by_builds(self):
        return ()

    def _read(self, path):
        self._reads.add(FILE + path)
        return (self._root / path).read_text()

    def _variable(self, name):
        self._reads.add(VARIABLE + name)
        return os.environ.get(name)

    def _take_footprint(self):
        footprint, self._ran, self._reads = Footprint(bits_of(self._ran), frozenset(self._reads)), set(), set()
        return footprint if self.recorder else None

    def discover(self, known):
        return self.discovery

    def test(self, mutant_runs):
        if any(isinstance(mutant_run, KillQuestion) for mutant_run in mutant_runs):
            yield from ((question.mutant, self._answer(question)) for question in mutant_runs)
            return
        for mutant_run in mutant_runs[: -1 if self._fault == "stops early" else None]:
            time.sleep(float(os.environ.get("TOY_SECONDS", "0")))
            yield mutant_run.mutant, self._faulty(mutant_run) or self._verdict(mutant_run)

    def _answer(self, question):
        steps, result = question.steps(Suite([Group(test, (test,), 0) for test in self.discovery.tests])), None
        while True:
            try:
                request = steps.send(result)
            except StopIteration as end:
                return end.value
            time.sleep(float(os.environ.get("TOY_SECONDS", "0")))
            self._active = request.mutant and self._fault != "dead switch" and request.mutant.id
            self._take_footprint()
            culprit = next(filter(self._run, request.tests), "")
            ending, footprint = Ending.FAILED if culprit else Ending.PASSED, self._take_footprint()
            result = RunResult(ending, request.tests, culprit, footprint=footprint, is_thrown=self._is_thrown)

    def _faulty(self, mutant_run):
        return {
            "dead switch": Verdict(Status.SURVIVED),
            "leaks": Verdict(Status.KILLED, (min(mutant_run.coverage.tests),), "EEXIST"),
            "times out": Verdict(Status.TIMEOUT),
            "runs no test": Verdict(Status.SURVIVED, tests_run=0),
        }.get(self._fault)

    def _verdict(self, mutant_run):
        self._active, footprints = mutant_run.mutant.id, []
        try:
            for test in sorted(mutant_run.coverage.tests - mutant_run.passed):
                failure = self._run(test)
                footprints.append(self._take_footprint())
                if failure:
                    facts = {"footprint": footprints[-1], "is_thrown": self._is_thrown}
                    return Verdict(Status.KILLED, (test,), failure, **facts)
        except Hung:
            return Verdict(Status.TIMEOUT, footprint=self._take_footprint())
        return Verdict(Status.SURVIVED, footprint=joined(footprints))

    def _run(self, test):
        self._is_thrown = False
        try:
            self._names.get("set_up", tuple)()
            self._names[test]()
        except Exception as error:
            *_, (frame, _) = traceback.walk_tb(error.__traceback__)
            self._is_thrown = "src/" in frame.f_code.co_filename
            return repr(error)
        return ""

    def _switch(self, mutant, original, replacement):
        self._hit.add(mutant)
        return replacement if mutant == self._active else original

    def _hang(self):
        raise Hung

    def _instrument(self, module, file, text, is_injected):
        def switched(node, original, replacement):
            mutant = Mutant(str(len(self._mutants)), file, text.location(span_of(text, node)), "Toy", str(replacement))
            self._mutants.append(mutant)
            return ast.parse(f"switch({mutant.id!r}, {original}, {replacement})", mode="eval").body

        class Instrumenter(ast.NodeTransformer):
            def visit_Constant(self, node):
                return (
                    switched(node, node.value, node.value + 1) if type(node.value) is int and not is_injected else node
                )

            def visit_Name(self, node):
                return switched(node, False, True) if node.id == "false" else node

        return Instrumenter().visit(module)


def extras():
    import toy_extras

    return toy_extras


if __name__ == "__main__":
    from mutaflow.cli.main import main

    ENGINES["toy"] = Path(__file__).stem
    sys.exit(main())
