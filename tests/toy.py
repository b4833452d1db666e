"""Projects for the stand-in engine, run in this process."""

import contextlib
import io
import json
import os
from pathlib import Path
from unittest import mock

from driving import Ended, Project

from mutaflow.cli.main import main
from mutaflow.languages import ENGINES

SHOP = {
    "src/price.toy": "def rate():\n    return 7\n\ndef price(n):\n    return n * rate() + (0 if n < 50 else 3)\n",
    "src/stock.toy": "def left(n):\n    return 10 - n\n\ndef unused():\n    return 4\n",
    "tests/shop.toy": "def test_price():\n    assert price(2) == 14\n\ndef test_left():\n    assert left(1) == 9\n",
}
"""Three mutants die, one survives (50), and two have no coverage."""


class Toy(Project):
    MODULE = "toy_engine"

    @classmethod
    def create(cls, folder, files=SHOP, **target):
        project = cls(folder)
        for path, content in files.items():
            project.write(path, content)
        project.declare(shop={"engine": "toy", "project": ".", **target})
        return project

    def environment(self, env):
        return {
            "PYTHONPATH": str(Path(__file__).parent),
            "MUTAFLOW_CACHE": str(self.root.parent / "cache"),
            **(env or {}),
        }

    def answer(self, *arguments, expect, env=None):
        """All that a command prints to standard output with `--json`, parsed."""
        errors = io.StringIO()
        ended = self.finish([*arguments, "--json"], env, errors)
        assert ended.code == expect, errors.getvalue()
        return json.loads(ended.output or "null")

    def finish(self, arguments, env, errors=None):
        output = io.StringIO()
        with (
            contextlib.chdir(self.root),
            contextlib.redirect_stdout(output),
            contextlib.redirect_stderr(errors or output),
            mock.patch.dict(os.environ, self.environment(env)),
            mock.patch.dict(ENGINES, toy=self.MODULE),
        ):
            return Ended(main(arguments), output.getvalue())
