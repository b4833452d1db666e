"""Projects that stock Stryker.NET scores falsely, and sound ones: each ends true or fairly refused, on both runners."""

import cases
import pytest
from driving import Project

pytestmark = pytest.mark.engine


@pytest.mark.parametrize("runner", ["auto", "stock"])
@pytest.mark.parametrize("case", cases.names("dotnet-runs", "truth.json"))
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
