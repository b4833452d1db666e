"""The architecture page names no file or folder that is gone."""

import re
from pathlib import Path

from mutaflow.languages import ENGINES

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "src/mutaflow"
PATH = re.compile(r"`([\w.-]+/[\w./-]*|[\w-]+\.(?:py|cs|cjs|mjs))`")
MADE_BY_A_RUN = {".mutaflow/", "mutation-proposals/"}


def exists(path):
    """A path starts at the repository, at the package, or at each of the languages."""
    in_each_language = all((PACKAGE / "languages" / name / path).exists() for name in ENGINES)
    return (ROOT / path).exists() or (PACKAGE / path).exists() or in_each_language


def missing_in(text):
    return [path for path in PATH.findall(text) if path not in MADE_BY_A_RUN and not exists(path)]


def test_the_search_finds_what_is_gone_and_what_only_one_language_has():
    text = "`core/gate.py`, `core/gone.py`, `gone/`, `engine.py`, `shim.py` and `Project.gate`"
    assert missing_in(text) == ["core/gone.py", "gone/", "shim.py"]


def test_every_path_on_the_page_exists():
    page = (ROOT / "docs/internals/architecture.md").read_text("utf-8")
    assert "core/policy.py" in PATH.findall(page)
    assert missing_in(page) == []
