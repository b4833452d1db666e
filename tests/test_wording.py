"""What users read holds no private word, and the glossary explains the words that it does hold."""

import ast
import re
from pathlib import Path

import pytest

from mutaflow.model.mutants import Status

ROOT = Path(__file__).parent.parent
RETIRED = re.compile(
    r"""\b(
        survey(s|ed|or|ing)? | second\ looks? | inventor(y|ies) | listings? | trials? | rulings? | replay(s|ed|ing)?
        | benching | hollow(ed)? | stand-ins? | inspectors | haunted | spoilt | endless | spar(ed|ing) | recall(s|ed)?
        | carriers? | stamps? | doubts? | witness(es)? | refusals | today's | pasts | vouch(es|ed|ing)? | tiers?
        | buying | vetting | hazards? | shel(f|ves) | harvest(s|ed)? | admissions? | roll.call | receipts? | upkeep
        | guardians? | blanked
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
"""A word that also has an everyday use here, such as "order", "host" or "look", cannot be found this way."""
TERMS = ("mutant", "target", "slice", "workspace", "verdict", "baseline", "ledger", "canary", "guard", "warm host")


def retired_in_literals(source):
    """The retired words in a module's strings, apart from its docstrings."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return [match[0] for text in texts if isinstance(text, str) for match in RETIRED.finditer(text)]


def test_the_search_sees_every_kind_of_string_but_docstrings():
    source = '"""A survey."""\nA = "no Carrier"\n"""A tier."""\nsay(f"{receipt} on the shelf", "frontiers")\n'
    assert retired_in_literals(source) == ["Carrier", "shelf"]


@pytest.mark.parametrize("folder", ["src", "stages"])
def test_no_string_in_the_source_holds_a_retired_word(folder):
    found = {file.relative_to(ROOT): retired_in_literals(file.read_bytes()) for file in (ROOT / folder).rglob("*.py")}
    assert found and {file: words for file, words in found.items() if words} == {}


def test_no_template_holds_a_retired_word():
    found = {file.name: RETIRED.search(file.read_text("utf-8")) for file in (ROOT / "templates").rglob("*.j2")}
    assert found and {file: match[0] for file, match in found.items() if match} == {}


def test_the_glossary_explains_the_central_terms_and_every_verdict():
    glossary = (ROOT / "docs/reference/glossary.md").read_text("utf-8")
    defined = {term.lower() for term in re.findall(r"\*\*(.+?)\.?\*\*", glossary)}
    assert {*TERMS, "honest score", *(status.lower() for status in Status)} - defined == set()
