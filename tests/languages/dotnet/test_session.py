from types import SimpleNamespace

from mutaflow.languages.dotnet.frameworks import among
from mutaflow.languages.dotnet.runners.platforms import Platform
from mutaflow.languages.dotnet.runners.workers import Assembly
from mutaflow.languages.dotnet.session import runner_choice
from mutaflow.model.events import RunnerChoice, RunnerKind

PROJECT = SimpleNamespace(path="A.Tests.csproj", test_framework=among(["nunit"]))


def test_a_test_project_in_the_warm_host_is_named_with_its_framework():
    choice = runner_choice(Assembly("A.Tests", PROJECT, None), {})
    assert choice == RunnerChoice(RunnerKind.WARM, "NUnit", used_for="A.Tests")


def test_one_in_new_processes_has_its_platform_and_its_reason_too():
    choice = runner_choice(Assembly("A.Tests", PROJECT, None, Platform.VSTEST), {PROJECT.path: "it must"})
    assert (choice.kind, choice.tool, choice.why) == (RunnerKind.NEW_PROCESSES, "VSTest", "it must")
