"""Projects that stock Stryker.NET scores falsely, and sound ones: each ends true or fairly refused, on both runners."""

import cases
import pytest
from driving import PROJECTS, Project

pytestmark = pytest.mark.engine


def runs():
    """For frameworks that the warm host does not run, `auto` is `stock`."""
    for case in cases.names("dotnet-runs", "truth.json"):
        tests = (PROJECTS / "dotnet-runs" / case / cases.DOTNET["tests"][0]).read_text()
        yield case, "auto"
        if '"xunit"' in tests or '"NUnit"' in tests:
            yield case, "stock"


@pytest.mark.parametrize(("case", "runner"), list(runs()))
def test_the_verdicts_are_true_or_the_run_is_refused(tmp_path, case, runner):
    truth = cases.facts(f"dotnet-runs/{case}/truth.json")
    project = Project.copy(f"dotnet-runs/{case}", tmp_path / "project")
    project.declare(lib={**cases.DOTNET, "runner": runner})
    ended = project.run("baseline")
    if ended.code:
        assert ended.code in truth["may_refuse_with"], ended.output
        assert not [*project.root.glob("StrykerOutput/**/mutation-report.*"), *project.root.glob("mutation-baseline.*")]
    else:
        kills = truth.get("as_good_as_killed", ())
        found = {mutant: "Killed" if status in kills else status for mutant, status in project.verdicts().items()}
        assert found == cases.verdicts(truth["mutants"]), ended.output
    assert not [*project.root.glob("**/bin"), *project.root.glob("**/obj")]
