"""Where tests go in a JavaScript file, and what a new file looks like."""

from itertools import takewhile

from mutaflow.improve import places
from mutaflow.improve.candidates import Host
from mutaflow.languages.js.syntax import suites
from mutaflow.languages.js.syntax.facts import Fact
from mutaflow.languages.js.syntax.names import CALLS, bare, bound, literal
from mutaflow.languages.js.test_writing import imports
from mutaflow.model.text import Text
from mutaflow.syntax.tree import Parsed

_UNIT = "  "


def host(file: Parsed, model: Text) -> Host:
    text, unit, statements = file.text, places.unit_of(model, _UNIT), file.root.each("body")
    found, names = {"": places.end_of_file(text)}, set()
    for call in (each for each in file.root.walk() if each.kind in CALLS and suites.role_of(each)):
        title, block = literal(call["arguments"]) or "", bare(call.each("arguments")[-1])["body"]
        if suites.role_of(call) is Fact.TEST:
            names.add(title)
        elif block.kind == "BlockStatement" and call["callee"].kind == "Identifier":
            last = block.children[-1] if block.children else None
            found.setdefault(title, places.end_of_block(text, block.tokens[-1], last, unit))
    leading = list(takewhile(imports.is_import, statements))
    after = next(iter(statements[len(leading) :]), None)
    origins = imports.origins(file.root)
    declared = [name for each in statements for name in bound(each["declaration"] or each) if name]
    declared += [specifier["local"].value for each in statements for specifier in each.each("specifiers")]
    return Host(
        found,
        places.for_imports(text, leading[-1] if leading else None, after),
        frozenset(names),
        {name: origins.get(name, "") for name in declared},
        unit,
    )


def frame(neighbour: Parsed, path: str) -> str:
    """Each test brings the imports that it needs, so that none is unused."""
    return "".join(f"{neighbour.text.cut(each.span)}\n" for each in neighbour.root.each("directives"))
