"""Extras for the stand-in language: each whole number n becomes n - 1, and a call of `near` one of `far`."""

import ast
import json

from driving import STAGES
from toy import SHOP, Toy
from toy_language import span_of

from mutaflow.extras.protocol import Extra, Injection
from mutaflow.model.text import Span, Text

OPERATORS = ("NumberLiteralValue", "ArrayMethodSwap")
REFUSED = "12"
"""The replacement that does not compile."""
EXTRAS = "  extras: {uses: extras, each: target, needs: [smoke]}\n"
GATED = STAGES.replace("needs: [mutate]", "needs: [mutate, extras]")


class ToyWithExtras(Toy):
    @classmethod
    def create(cls, folder, files=SHOP, stages=STAGES, **target):
        project = super().create(folder, files)
        project.declare(stages + EXTRAS, shop={"engine": "toy", "project": ".", **target})
        return project

    def configure(self, options):
        self.edit("pipeline.yaml", "uses: extras,", f"uses: extras, with: {json.dumps(options)},")

    def report(self):
        return json.loads(self.read("StrykerOutput/extras/mutation-report.json"))

    def extras(self):
        """Each status by (file, line, column, replacement)."""
        return {
            (file, *mutant["location"]["start"].values(), mutant["replacement"]): mutant["status"]
            for file, entry in self.report()["files"].items()
            for mutant in entry["mutants"]
        }


def find_heuristics(run, target_model, files, operators):
    found = [
        Extra(file, span_of(target_model.text(file), node), replacement, operator)
        for file in files
        for node in ast.walk(ast.parse(target_model.text(file).value))
        for operator, replacement in _replacements(node)
        if operator in operators
    ]
    return sorted(found, key=lambda extra: (extra.file, extra.span))


def inject(run, target_model, extras):
    dropped = {extra: "it does not compile" for extra in extras if extra.replacement == REFUSED}
    texts, switches = {}, {}
    for extra in (extra for extra in extras if extra not in dropped):
        own = target_model.text(extra.file)
        text = texts.get(extra.file, own)
        start, end = (edge + len(text) - len(own) for edge in extra.span)
        opening = f"({extra.replacement} if "
        texts[extra.file] = Text(f"{text.value[:start]}{opening}false else {own.cut(extra.span)}){text.value[end:]}")
        switches[extra] = Span(start + len(opening), start + len(opening) + len("false"))
    return Injection(texts, switches, dropped)


def _replacements(node):
    if isinstance(node, ast.Constant) and type(node.value) is int:
        yield "NumberLiteralValue", str(node.value - 1)
    if isinstance(node, ast.Name) and node.id == "near":
        yield "ArrayMethodSwap", "far"
