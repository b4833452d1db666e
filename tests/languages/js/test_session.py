"""The session's own interface, which the stages do not show."""

import shutil

import pytest
from driving import PROJECTS

from mutaflow.languages.js import engine
from mutaflow.languages.protocol import Job
from mutaflow.model.config import Target
from mutaflow.model.mutants import Status, Trial
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree


@pytest.mark.engine
def test_a_spared_file_does_not_run_and_a_second_look_is_a_new_invocation_with_every_file(tmp_path):
    root = shutil.copytree(PROJECTS / "js-runs/base", tmp_path / "project")
    strong = (root / "test/main.test.js").read_text()
    (root / "test/weak.test.js").write_text(strong.replace("toBe(3)", "toBeDefined()"))
    with (root / "src/main.js").open("a") as source:
        source.write("export const UNIT = 'kg';\nexport const STRICT = true;\n")
    (root / "test/unrelated.test.js").write_text(strong.partition("\n")[0] + "\ntest('alone', () => {});")
    for name in ("a_unit", "b_unit"):
        # The mutant renames this test, and both files would kill it.
        body = f"test(`is ${{UNIT}}`, () => expect(UNIT, '{name}').toBe('kg'));"
        (root / f"test/{name}.test.js").write_text(strong.replace("{ next }", "{ UNIT }").partition("\n\n")[0] + body)
    run = Run(Tree(root), 1)

    with engine.session(run, Job(Target("app", "js", "."), ("src/main.js",))) as session:
        by_replacement = {each.mutant.replacement: each for each in session.inventory.mutants}
        listed, static = by_replacement["x - 1"], by_replacement['""']
        spared = Trial(listed.mutant, listed.coverage, passed=frozenset({"test/main.test.js#next"}))
        tests, unread = frozenset(session.inventory.tests), by_replacement["false"]
        one_file = Trial(static.mutant, static.coverage, passed=tests - {"test/b_unit.test.js#is kg"})
        no_related_file = Trial(unread.mutant, unread.coverage, passed=tests - {"test/unrelated.test.js#alone"})
        verdicts = dict(session.test([spared, one_file, no_related_file]))
        first, renaming = verdicts[listed.mutant], verdicts[static.mutant]
        [(_, second)] = session.confirm([Trial(listed.mutant, listed.coverage)])

    assert (first.status, first.tests_run, first.confirmed) == (Status.SURVIVED, 1, False)
    assert (renaming.status, renaming.tests_run, renaming.reason[:6]) == (Status.KILLED, 1, "b_unit")
    assert (verdicts[unread.mutant].status, verdicts[unread.mutant].tests_run) == (Status.SURVIVED, 4)
    assert (second.killed_by, second.confirmed) == (("test/main.test.js#next",), True)
    assert run.tally["engine_invocations"] == 2
