"""The test frameworks, one row each. No other module of this package asks for a framework by its name."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class WarmHostDriver:
    """How the warm host runs a framework's tests."""

    helper: str
    """The project in helpers/ that is the warm host for this framework."""
    libraries: tuple[str, ...]
    """The assemblies beside the tests that it is compiled against."""
    stateless_namespaces: tuple[str, ...] = ()
    """Those of the framework in which no test can leave anything for a later run."""


@dataclass(frozen=True)
class Console:
    """A framework's own command line. Its assemblies run on Microsoft.Testing.Platform only when started as servers."""

    summary: str
    """It prints this once all tests have run."""
    method_flag: str
    file_flag: str
    """It reads its arguments from the file after this, one to a line."""


@dataclass(frozen=True)
class Framework:
    name: str
    packages: tuple[str, ...] = ()
    """A project that has restored one of these uses the framework. They are in lower case."""
    adapter: str = ""
    """The package with which VSTest finds its tests, if there is one."""
    driver: WarmHostDriver | None = None
    is_a_program: bool = False
    """Its test assemblies are programs. VSTest starts them as children, and so hears of each test too late."""
    console: Console | None = None
    takes_vstest_options: bool = False
    """Under Microsoft.Testing.Platform, it accepts VSTest's `--filter` and `--settings`."""
    settings_section: str = ""
    """Its element in a .runsettings file."""
    config_file: str = ""
    """The name of its own settings file, which lies beside the test assembly."""

    def config(self, assembly: Path) -> dict[str, object]:
        """The settings in `config_file`, with keys in lower case. Like xunit, this ignores a file that is no JSON."""
        for name in (f"{assembly.stem}.{self.config_file}", self.config_file) if self.config_file else ():
            try:
                settings = dict(json.loads(assembly.with_name(name).read_bytes()))
            except (OSError, ValueError, TypeError):
                continue
            return {key.lower(): value for key, value in settings.items()}
        return {}


FRAMEWORKS = (
    Framework("TUnit", ("tunit", "tunit.core"), is_a_program=True),
    Framework(
        "xunit.v3",
        ("xunit.v3.extensibility.core",),
        "xunit.runner.visualstudio",
        is_a_program=True,
        console=Console("TEST EXECUTION SUMMARY", "-method", "@@"),
    ),
    Framework(
        "xunit 2",
        ("xunit.extensibility.core",),
        "xunit.runner.visualstudio",
        WarmHostDriver(
            "WarmHost.Xunit",
            ("xunit.abstractions.dll", "xunit.core.dll", "xunit.execution.dotnet.dll"),
            ("Xunit", "Xunit.Abstractions", "Xunit.Sdk"),
        ),
        settings_section="xUnit",
        config_file="xunit.runner.json",
    ),
    Framework(
        "NUnit",
        ("nunit",),
        "NUnit3TestAdapter",
        WarmHostDriver("WarmHost.NUnit", ("nunit.framework.dll",)),
        takes_vstest_options=True,
        settings_section="NUnit",
    ),
    Framework(
        "MSTest", ("mstest.testframework",), "MSTest.TestAdapter", takes_vstest_options=True, settings_section="MSTest"
    ),
)
UNKNOWN = Framework("an unknown test framework")


def among(packages: Collection[str]) -> Framework:
    """The framework of a project that has restored these packages. The first row that fits wins."""
    return next((row for row in FRAMEWORKS if any(package in packages for package in row.packages)), UNKNOWN)
