"""State that flows between tests, processes and runs. Each framework's tests of one library get the true verdicts."""

import cases
import pytest
from driving import Project

pytestmark = pytest.mark.engine

TRUE = {
    8: "Killed",  # a static initialiser
    14: "Killed",  # in a child process with no environment
    16: "Killed",  # in a copy that is loaded from a stream
    18: "NoCoverage",
    20: "Killed",  # by the second of two ordered steps
    22: "Killed",  # by a tear-down
    24: "Killed",
    26: "Killed",  # by a test that needs its run settings
    30: "Killed",  # though the dry run wrote the file
    35: "Survived",  # it leaves a lock in the project's folder
    40: "Killed",  # though the registration outlives a reload
    43: "Killed",  # Stryker drops it
    45: "Survived",  # its test needs the lock gone, and a deleted file back
    47: "NoCoverage",
}
"""By the line in Shop.cs."""


def baseline(folder, tests, runner, **stryker):
    project = Project.copy("dotnet-state", folder / "shop", workers=2)
    tests = [f"tests/{tests}/{tests}.csproj"]
    target = {"engine": "dotnet", "project": "src/Lib/Lib.csproj", "tests": tests}
    project.declare(lib={**target, "runner": runner, "stryker": stryker})
    output = project.run("baseline", expect=0).output
    assert "no mutant compiles in 1 member:\n    src/Lib/Shop.cs:49 Lib.Shop.Greeting" in output
    assert output.count("lib: the runner ") == 1, output
    return {mutant[1]: status for mutant, status in project.verdicts().items()}, output


# Two classes, so that two workers share them.
class TestInTheWarmHost:
    def test_xunit_2(self, tmp_path):
        verdicts, output = baseline(tmp_path, "Xunit2", "auto")
        assert verdicts == TRUE, output
        assert ", warm: " in output and "written into the source" not in output

    @pytest.mark.matrix
    def test_nunit_whose_tests_also_load_the_dll_from_the_librarys_own_folder(self, tmp_path):
        verdicts, output = baseline(tmp_path, "NUnit4", "auto")
        assert verdicts == TRUE | {18: "Killed"}, output
        assert ", warm: " in output

    @pytest.mark.matrix
    @pytest.mark.parametrize("tests", ["MsTestSdk", "Xunit3", "TUnit1"])
    def test_each_framework_whose_tests_are_a_program(self, tmp_path, tests):
        verdicts, output = baseline(tmp_path, tests, "auto")
        assert verdicts == TRUE, output
        assert ", warm: " in output and "written into the source" not in output


class TestInIsolatedRuns:
    @pytest.mark.parametrize(
        ("tests", "platform"), [("MsTestSdk", "Microsoft.Testing.Platform"), *cases.in_the_matrix(("Xunit2", "VSTest"))]
    )
    def test_each_platform(self, tmp_path, tests, platform):
        verdicts, output = baseline(tmp_path, tests, "stock")
        assert verdicts == TRUE, output
        assert f"a new process under {platform}" in output and "written into the source" not in output

    @pytest.mark.matrix
    @pytest.mark.parametrize("tests", ["Xunit3", "Xunit3MtpOff", "TUnit1"])
    def test_what_differs_between_frameworks_and_that_the_users_filter_holds(self, tmp_path, tests):
        chosen = "FullyQualifiedName~DoorTests|FullyQualifiedName~StepTests|FullyQualifiedName~region"
        verdicts, output = baseline(tmp_path, tests, "stock", **{"test-case-filter": chosen})
        assert {line for line, status in verdicts.items() if status == "Killed"} == {20, 22, 26}, output
        assert verdicts[14] == "NoCoverage" and "written into the source" not in output
