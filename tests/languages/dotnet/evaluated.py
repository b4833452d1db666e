"""Targets, and their projects as MSBuild would describe them."""

from mutaflow.languages.dotnet.projects import EvaluatedProject, ProjectReference, graph_of
from mutaflow.model.config import Target

LIBRARY = Target("lib", "dotnet", "src/Lib/Lib.csproj", ("tests/Lib.Tests/Lib.Tests.csproj",))
TARGET = Target("lib", "dotnet", "src/Lib.csproj", ("tests/T.csproj",))
VSTEST, MTP = "microsoft.testplatform.testhost", "microsoft.testing.platform"


def project(path, major=10, compiled=(), read=(), references=(), packages=()):
    packages = dict.fromkeys(packages, "1.0")
    return EvaluatedProject(
        path, f"net{major}.0", (major, 0), False, "10.0.100", "", "", (), compiled, read, references, packages
    )


def suite(major=10, **fields):
    return project(
        "tests/T.csproj", major, references=(ProjectReference(TARGET.project, f"net{major}.0", True),), **fields
    )


def graph(*projects, wanted="", runtimes=(10,)):
    return graph_of(projects, TARGET.project, TARGET.tests, wanted, set(runtimes))
