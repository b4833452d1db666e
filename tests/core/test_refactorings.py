"""Seeded programs in both languages go through seeded refactorings, with a regression or without.

Each program is a model, in which every mutant has a tag that no refactoring changes. So the tests
know which mutant is which, and the gate must work that out from the text. The programs are made of
few words and forms, and are full of twins.
"""

import copy
import itertools
import random
from dataclasses import dataclass, field

import pytest
from core.mutated import baseline_of, judged, pruned, results_of

PROPERTIES = ["total", "weight", "count", "age", "size", "level", "depth", "rank"]
SEEDS = range(30)


@dataclass(eq=False)
class Line:
    form: str
    word: str
    number: int
    tags: list
    """One for each of its mutants."""
    callee: "Function | None" = None


@dataclass(eq=False)
class Function:
    name: str
    parameters: list
    local: str
    lines: list
    tag: str
    """That of the mutant which empties it."""


@dataclass(eq=False)
class File:
    path: str
    owner: str
    functions: list = field(default_factory=list)


class Program:
    def __init__(self, seed, language):
        self.random, self.is_csharp = random.Random(seed), language == "cs"
        self.numbers, self.surviving = itertools.count(), set()
        self.files = [File(f"src/{self.name('file')}.{language}", self.name("Type")) for _ in range(3)]
        for file in self.files:
            for _ in range(3):
                lines = [self.line(word) for word in self.random.sample(PROPERTIES, self.random.randint(2, 4))]
                file.functions.append(Function(self.name("run"), ["order", "limit"], "sum", lines, self.tag(0.15)))

    def name(self, stem):
        return f"{stem}{next(self.numbers)}"

    def tag(self, chance_to_survive):
        tag = self.name("m")
        if self.random.random() < chance_to_survive:
            self.surviving.add(tag)
        return tag

    def line(self, word, form=None, chance_to_survive=0.4):
        form = form or self.random.choice(["guard", "braces", "sum", "log"])
        return Line(form, word, self.random.choice([1, 5]), [self.tag(chance_to_survive) for _ in range(2)])

    @property
    def functions(self):
        return [function for file in self.files for function in file.functions]

    def file_of(self, function):
        return next(file for file in self.files if function in file.functions)

    def calls_of(self, callee):
        return [(caller, line) for caller in self.functions for line in caller.lines if line.callee is callee]

    # Its text

    def mutant(self, tag, original, replacement):
        return f"«{'?' * (tag in self.surviving)}<{tag}>{original}→{replacement}»"

    def text_of_line(self, line, function):
        first, second = function.parameters[:2]
        value, tags = f"{first}.{line.word}", line.tags
        if line.form == "call":
            arguments = [first, second, *("0" for _ in line.callee.parameters[2:])]
            return self.mutant(tags[0], f"{line.callee.name}({', '.join(arguments)});", ";")
        if line.form == "log":
            message = self.mutant(tags[1], f'"{line.word} {line.number}"', '""')
            return self.mutant(tags[0], f"log.write({message}, {value});", ";")
        if line.form == "sum":
            product = self.mutant(tags[0], f"{value} * {second}", f"{value} / {second}")
            return f"{function.local} = {product};"
        test = self.mutant(tags[0], f"{value} > {line.number}", f"{value} >= {line.number}")
        leave = f"return {self.mutant(tags[1], 'false', 'true')};"
        return f"if ({test}) {leave}" if line.form == "guard" else f"if ({test}) {{\n      {leave}\n    }}"

    def text_of_function(self, function):
        lines = [f"var {function.local} = 0;", *(self.text_of_line(line, function) for line in function.lines)]
        body = self.mutant(function.tag, "{\n    " + "\n    ".join(lines) + "\n  }", "{}")
        if self.is_csharp:
            parameters = ", ".join(f"int {name}" for name in function.parameters)
            return f"  public static bool {function.name}({parameters})\n  {body}\n"
        return f"export function {function.name}({', '.join(function.parameters)}) {body}\n"

    def texts(self):
        texts = {}
        for file in self.files:
            text = "\n".join(map(self.text_of_function, file.functions))
            texts[file.path] = (
                f"namespace Shop;\n\nstatic class {file.owner}\n{{\n{text}}}\n" if self.is_csharp else text
            )
        return texts

    # Refactorings

    def rename_a_class(self, function):
        self.file_of(function).owner = self.name("Type")

    def rename_a_file(self, function):
        self.file_of(function).path = f"lib/{self.name('file')}.{'cs' if self.is_csharp else 'js'}"

    def rename_a_method(self, function):
        function.name = self.name("run")

    def rename_a_parameter(self, function):
        function.parameters[self.random.randrange(2)] = self.name("given")

    def rename_a_local(self, function):
        function.local = self.name("result")

    def add_a_parameter(self, function):
        function.parameters.append(self.name("option"))

    def move_a_function(self, function):
        self.file_of(function).functions.remove(function)
        functions = self.random.choice(self.files).functions
        functions.insert(self.random.randint(0, len(functions)), function)

    def add_a_tested_line(self, function):
        """It stands above one of its own form."""
        if lines := [line for line in function.lines if line.form != "call"]:
            below = self.random.choice(lines)
            function.lines.insert(function.lines.index(below), self.line(self.name("extra"), below.form, 0))

    def extract(self, function):
        """The new function and its call survive if all the code in it does."""
        start = self.random.randrange(len(function.lines))
        lines = function.lines[start : start + 2]
        has_survivors = all(line.form != "call" and self.surviving.issuperset(line.tags) for line in lines)
        parameters = self.random.choice([function.parameters[:2], [self.name("given"), self.name("given")]])
        callee = Function(self.name("part"), parameters, function.local, lines, self.tag(has_survivors))
        function.lines[start : start + 2] = [Line("call", "", 0, [self.tag(has_survivors)], callee)]
        self.file_of(function).functions.append(callee)

    def inline(self, function):
        for line in [line for line in function.lines if line.callee][:1]:
            place = function.lines.index(line)
            function.lines[place : place + 1] = line.callee.lines
            self.file_of(line.callee).functions.remove(line.callee)

    def refactor(self, times):
        for _ in range(times):
            self.random.choice(REFACTORINGS)(self, self.random.choice(self.functions))


REFACTORINGS = [
    Program.rename_a_class,
    Program.rename_a_file,
    Program.rename_a_method,
    Program.rename_a_parameter,
    Program.rename_a_local,
    Program.add_a_parameter,
    Program.move_a_function,
    Program.add_a_tested_line,
    Program.extract,
    Program.inline,
]
both_languages = pytest.mark.parametrize("language", ["cs", "js"])


def accepted_program(seed, language):
    """Some of its functions call others, so that there is something to inline."""
    program = Program(seed, language)
    for function in program.random.sample(program.functions, 4):
        program.extract(function)
    return program, baseline_of(program.texts())


def tags_in(program):
    return {result.mutant.id for result in results_of(program.texts()).results}


def new_tags(comparison):
    return {result.mutant.id for result in comparison.new}


def assert_reasons_follow(comparison, accepted):
    """Each survivor that was accepted has its own reason and key."""
    tags = {entry.reason for entry in accepted.entries}
    for entry, result in comparison.kept:
        if result.mutant.id in tags:
            assert entry.notes == {"reason": result.mutant.id, "ticket": 7}


@both_languages
@pytest.mark.parametrize("refactoring", REFACTORINGS, ids=lambda method: method.__name__)
def test_one_refactoring_makes_nothing_new_and_keeps_every_reason(language, refactoring):
    for seed in range(4):
        program, accepted = accepted_program(seed, language)
        callers = [function for function in program.functions if any(line.callee for line in function.lines)]
        refactoring(program, program.random.choice(callers if refactoring is Program.inline else program.functions))
        comparison = judged(accepted, program.texts())
        assert new_tags(comparison) == set(), seed
        assert_reasons_follow(comparison, accepted)


@both_languages
def test_five_refactorings_at_once_make_nothing_new_before_or_after_pruning(language):
    for seed in SEEDS:
        program, accepted = accepted_program(seed, language)
        program.refactor(5)
        comparison = judged(accepted, program.texts())
        assert new_tags(comparison) == set(), seed
        assert_reasons_follow(comparison, accepted)

        afterwards = judged(pruned(comparison), program.texts())
        assert (afterwards.new, afterwards.reasons_to_prune) == ([], []), seed


@both_languages
def test_a_regression_among_refactorings_is_the_only_new_survivor(language):
    for seed in SEEDS:
        program, accepted = accepted_program(seed, language)
        killed = tags_in(program) - program.surviving
        program.refactor(5)
        regression = program.random.choice(sorted(killed & tags_in(program)))
        program.surviving.add(regression)
        comparison = judged(accepted, program.texts())
        assert new_tags(comparison) == {regression}, seed
        assert new_tags(judged(pruned(comparison), program.texts())) == {regression}, seed


def copy_of(program, function):
    """A twin in another file, under the same name. All its mutants are killed."""
    twin = copy.deepcopy(function)
    twin.lines, twin.tag = [line for line in twin.lines if not line.callee], program.tag(0)
    for line in twin.lines:
        line.tags = [program.tag(0) for _ in line.tags]
    program.random.choice([file for file in program.files if function not in file.functions]).functions.append(twin)
    return twin


def mutants_of(function):
    return [function.tag, *(tag for line in function.lines for tag in line.tags)]


def uncalled_leaf(program):
    leaves = [function for function in program.functions if not any(line.callee for line in function.lines)]
    return program.random.choice([function for function in leaves if not program.calls_of(function)])


@both_languages
def test_deleting_accepted_code_excuses_no_twin_that_was_killed(language):
    for seed in SEEDS:
        program, _ = accepted_program(seed, language)
        original = uncalled_leaf(program)
        twin = copy_of(program, original)
        accepted = baseline_of(program.texts())

        program.file_of(original).functions.remove(original)
        pairs = zip(mutants_of(original), mutants_of(twin), strict=True)
        regressions = {tag for of_original, tag in pairs if of_original in program.surviving}
        # If the twin moved to where the original was, nothing could tell the two apart.
        for refactoring in program.random.sample(
            [step for step in REFACTORINGS if step is not Program.move_a_function], 3
        ):
            refactoring(program, twin)
        program.surviving |= regressions
        assert new_tags(judged(accepted, program.texts())) >= regressions & tags_in(program), seed


@both_languages
def test_a_copy_of_accepted_code_is_new_whatever_else_is_refactored(language):
    for seed in SEEDS:
        program, accepted = accepted_program(seed, language)
        original = uncalled_leaf(program)
        twin = copy_of(program, original)
        pairs = zip(mutants_of(original), mutants_of(twin), strict=True)
        copies = {tag for of_original, tag in pairs if of_original in program.surviving} & tags_in(program)
        program.surviving |= copies
        assert new_tags(judged(accepted, program.texts())) == copies, seed
        program.refactor(3)
        assert bool(judged(accepted, program.texts()).new) == bool(copies), seed
