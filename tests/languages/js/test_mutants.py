"""The resident instrumenter must give what Stryker's command line gives, before and after an edit."""

import re
import shutil
from dataclasses import replace

import cases
import pytest
from driving import PROJECTS

from mutaflow.languages.js.layout import layout_of
from mutaflow.languages.js.mutants import instrument
from mutaflow.languages.protocol import BuiltInJob
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

pytestmark = pytest.mark.engine

FILES = {
    "src/a.ts": "// @ts-expect-error\nexport const a = (x: number) => { log.info('é'); return x > 1 ? x + 1 : 0; };\n",
    "src/b.jsx": "// Stryker disable next-line all: why\nexport const b = 1 + 2;\nexport const c = <p>{b - 1}</p>;\n",
    "src/c.vue": "<template><p>{{ 1 + 1 }}</p></template>\n<script>export default { a: [1], b: !0 };</script>\n",
    "src/ranged.js": "export const one = 1 + 1;\nexport const two = 2 * 2;\n",
    "test/a.test.ts": "// @ts-ignore\nexport const typed: string = 1;\n",
}
SETTINGS = {
    "mutate": ["src/*.{ts,jsx,vue}", "src/ranged.js:2-2"],
    "mutator": {"excludedMutations": ["BooleanLiteral"]},
}
TARGET = Target("app", "js", ".", stryker=SETTINGS, ignore_calls=("log.*",))


def listed(run, target=TARGET, **way):
    """The mutants and the rewritten files, with each mutant's rank in place of its id."""
    made = instrument(run, BuiltInJob(target, layout_of(run, target).sources), **way)
    ranks = {found.mutant.id.encode(): b"%d" % rank for rank, found in enumerate(made.mutants)}

    def ranked(call):
        return re.sub(rb"(?<=['\"])\w+(?=['\"])", lambda found: ranks[found[0]], call[0])

    files = {path: re.sub(rb"_9fa48\(['\"][^()]*\)", ranked, code) for path, code in made.files.items()}
    return [replace(found, mutant=replace(found.mutant, id="")) for found in made.mutants], files


@pytest.fixture(params=[10, *cases.in_the_matrix(9)])
def run(request, warm_folder):
    packages = PROJECTS / "js-runs" / f"stryker-{request.param}"
    root = warm_folder(packages)
    shutil.copytree(packages, root)
    for path, text in FILES.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
    run = Run(Tree(root), 1)
    with run.residents.kept():
        yield run


def test_it_equals_the_command_line_and_an_edit_instruments_one_file(run):
    listed(run)
    (run.root / "src/a.ts").write_text(FILES["src/a.ts"].replace("x + 1", "x + 1 - x"), encoding="utf-8")
    run.refresh()

    mutants, files = listed(run)

    assert re.findall(r"Instrumented (\d+) source", run.log("app").read_text()) == ["1"]
    assert (mutants, files) == listed(run, by_command_line=True)
    assert files.keys() == FILES.keys()
    assert len({found.settled.reason for found in mutants if found.settled}) == 3


def test_the_command_line_says_what_is_wrong_with_an_option(run):
    with pytest.raises(UsageError, match="StrykerJS rejects its options"):
        listed(run, replace(TARGET, stryker={**SETTINGS, "disableTypeChecks": 3}))
