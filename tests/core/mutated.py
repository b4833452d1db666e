"""Source text whose mutants are known without an engine, and a baseline that goes through its file.

`«original→replacement»` is a killed mutant, and `«?original→replacement»` a survivor. They nest.
A mutant may carry a tag, as in `«?<7>a > b→a >= b»`, which becomes its `Mutant.id`.
"""

import re
from dataclasses import replace

from mutaflow.core import accepting, baseline
from mutaflow.core.baseline import Baseline
from mutaflow.core.gate import compare
from mutaflow.core.identity import Identities, anchor_of
from mutaflow.model.mutants import Coverage, Mutant, Status, Verdict
from mutaflow.model.program import CodeFile
from mutaflow.model.results import Result, SliceResult
from mutaflow.model.text import Span, Text

_SIGNS = re.compile(r"«(\??)(?:<(\w+)>)?|→([^»]*)»")
_DECLARATION = re.compile(r"class (\w+)|function (\w+)|public [\w ]+? (\w+)\(([^)]*)\)|^const (\w+) =", re.M)


def _read(annotated):
    """The source, and each mutant's span, replacement, survival and tag."""
    source, open_mutants, mutants, done = "", [], [], 0
    for sign in _SIGNS.finditer(annotated):
        source += annotated[done : sign.start()]
        done = sign.end()
        if sign[0].startswith("«"):
            open_mutants.append((len(source), bool(sign[1]), sign[2] or ""))
        else:
            start, survives, tag = open_mutants.pop()
            mutants.append((Span(start, len(source)), sign[3], survives, tag))
    return source + annotated[done:], sorted(mutants)


def _declaration_at(source, offset):
    """Named as the two languages name theirs: in C#, with its class and its parameters' types."""
    owner = name = ""
    for found in _DECLARATION.finditer(source):
        if found.start() > offset:
            break
        owner = found[1] or owner
        types = ", ".join(re.findall(r"(\w+) \w+", found[4] or ""))
        name = found[2] or found[5] or f"{owner}.{found[3]}({types})"
    return name or "<file>"


def _mutator(original, replacement):
    if replacement in ("{}", ";", '""', "``", '$""'):
        return {"{}": "Block", ";": "Statement"}.get(replacement, "String")
    if replacement in ("true", "false"):
        return "Boolean" if original in ("true", "false") else "Condition"
    return "Operator"


def results_of(files):
    """One slice with the mutants of these annotated files."""
    sources, mutants = {}, []
    for file, annotated in files.items():
        sources[file], found = _read(annotated)
        text = Text(sources[file])
        for span, replacement, survives, tag in found:
            mutant = Mutant(tag, file, text.location(span), _mutator(text.cut(span), replacement), replacement)
            status = Status.SURVIVED if survives else Status.KILLED
            mutants.append((mutant, _declaration_at(sources[file], span.start), status))
    return identified(sources, mutants)


def identified(sources, mutants):
    """One slice with these mutants, each of which comes with its declaration and its status."""
    results = []
    for file, source in sources.items():
        text, words = Text(source), list(re.finditer(r"\w+|\S", source))
        code = CodeFile("", [word.start() for word in words], [word.end() for word in words])
        identities = Identities(text, code)
        for mutant, declaration, status in mutants:
            if mutant.file == file:
                span = Span(*map(text.offset, mutant.location))
                identity = identities.next(declaration, mutant.mutator, span, anchor_of(code, span), mutant.replacement)
                results.append(Result(mutant, identity, Coverage(), Verdict(status)))
    tested = {result.mutant.file: sources[result.mutant.file] for result in results}
    return SliceResult("shop", "shop", "stryker-js", "javascript", tested, tuple(results), {})


def stored(accepted):
    """The baseline as a fresh clone reads it."""
    return baseline.parse(baseline.render(accepted))


def baseline_of(files):
    """It accepts every survivor. The reason of each is its tag, or else its original."""
    comparison = compare(Baseline(), [results_of(files)])
    notes = [(new, {"reason": new.mutant.id or new.identity.original, "ticket": 7}) for new in comparison.new]
    return stored(accepting.with_notes(comparison, notes))


def in_tree(accepted, files):
    return replace(accepted, source_of=lambda file: _read(files[file])[0] if file in files else None)


def judged(accepted, files):
    return compare(in_tree(accepted, files), [results_of(files)])


def pruned(comparison):
    return stored(accepting.pruned(comparison)[1])
