"""The test frameworks, one row each.

A new framework needs a row here. To run warm it also needs a driver in helpers/, which implements
WarmHost/IDriver.cs. test_writing.py has its attributes for `improve`. No runner names a framework.
"""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

PLATFORM_CONFIG = "testconfig.json"
"""The settings file of Microsoft.Testing.Platform. The build puts the assembly's name before it."""
_UNSUPPORTED_PLATFORM_KEYS = ("commandlineoptions", "environmentvariables", "mstest", "xunit")
"""The keys with which that file changes a run. Any other is for a reporter, or for the tests to read."""


@dataclass(frozen=True)
class WarmHostDriver:
    """How the warm host runs a framework's tests."""

    helper: str
    """The project in helpers/ that is the warm host for this framework."""
    libraries: tuple[str, ...]
    """The assemblies beside the tests that the helper is compiled against."""
    stateless_namespaces: tuple[str, ...] = ()
    """The framework's namespaces in which no test can leave anything for a later run."""
    unsupported_keys: tuple[str, ...] = ()
    """The keys of the framework's config file that the warm host cannot honour."""
    lists_rows_key: str = ""
    """The key of that file which, if false, keeps a test's rows from being listed beforehand."""


@dataclass(frozen=True)
class Console:
    """A framework's own command line.

    An assembly that has one runs on Microsoft.Testing.Platform only when it is started as a server.
    """

    summary: str
    """The words that it prints once all tests have run."""
    method_flag: str
    """The flag that chooses one test method."""
    file_flag: str
    """The flag that names a file of arguments, one to a line."""


@dataclass(frozen=True)
class Framework:
    """All that the runners and `init` know of one test framework."""

    name: str
    packages: tuple[str, ...] = ()
    """A project that has restored one of these uses the framework. They are in lower case."""
    package_prefix: str = ""
    """How its packages' names begin. `init` goes by this, because nothing is restored yet."""
    test_attributes: tuple[str, ...] = ()
    """The attributes that mark a test, as they may be written in the source."""
    adapter: str = ""
    """The package with which VSTest finds its tests, if there is one."""
    driver: WarmHostDriver | None = None
    is_a_program: bool = False
    """Whether its test assemblies are programs.

    VSTest starts those as children, and so hears of each test too late.
    """
    console: Console | None = None
    takes_vstest_options: bool = False
    """Whether it accepts VSTest's `--filter` and `--settings` under Microsoft.Testing.Platform."""
    settings_section: str = ""
    """Its element in a .runsettings file."""
    harmless_settings: tuple[str, ...] = ()
    """The settings in that element that cannot change a result when tests run one at a time."""
    config_file: str = ""
    """The name of its own settings file, which lies beside the test assembly."""

    def config(self, assembly: Path) -> dict[str, object]:
        """The settings in `config_file`. Like xunit, this ignores a file that is no JSON object."""
        if self.config_file:
            for name in (f"{assembly.stem}.{self.config_file}", self.config_file):
                with suppress(OSError, ValueError):
                    return read_framework_config(assembly.with_name(name))
        return {}


_XUNIT_ATTRIBUTES = ("Fact", "Theory", "Xunit.Fact", "Xunit.Theory")
_HARMLESS_XUNIT_SETTINGS = (
    *("AppDomain", "DiagnosticMessages", "LongRunningTestSeconds", "MaxParallelThreads"),
    *("MethodDisplay", "MethodDisplayOptions", "ParallelizeAssembly"),
    *("ParallelizeTestCollections", "ShadowCopy", "StopOnFail"),
)

FRAMEWORKS = (
    Framework(
        "TUnit",
        packages=("tunit", "tunit.core"),
        package_prefix="tunit",
        test_attributes=("Test",),
        driver=WarmHostDriver("WarmHost.TUnit", libraries=("TUnit.Core.dll", "Microsoft.Testing.Platform.dll")),
        is_a_program=True,
    ),
    Framework(
        "xunit.v3",
        packages=("xunit.v3.extensibility.core",),
        package_prefix="xunit",
        test_attributes=_XUNIT_ATTRIBUTES,
        adapter="xunit.runner.visualstudio",
        driver=WarmHostDriver(
            "WarmHost.XunitV3",
            libraries=(
                *("xunit.v3.common.dll", "xunit.v3.core.dll", "xunit.v3.runner.common.dll"),
                *("xunit.v3.runner.inproc.console.dll", "Microsoft.Bcl.AsyncInterfaces.dll"),
            ),
            stateless_namespaces=(
                *("Xunit", "Xunit.Sdk", "Xunit.v3"),
                *("Xunit.MicrosoftTestingPlatform", "Xunit.Runner.Common", "Xunit.Runner.InProc.SystemConsole"),
                "Xunit.Runner.InProc.SystemConsole.TestingPlatform",
            ),
            unsupported_keys=("failSkips", "failWarns"),
        ),
        is_a_program=True,
        console=Console("TEST EXECUTION SUMMARY", "-method", "@@"),
        settings_section="xUnit",
        harmless_settings=_HARMLESS_XUNIT_SETTINGS,
        config_file="xunit.runner.json",
    ),
    Framework(
        "xunit 2",
        packages=("xunit.extensibility.core",),
        package_prefix="xunit",
        test_attributes=_XUNIT_ATTRIBUTES,
        adapter="xunit.runner.visualstudio",
        driver=WarmHostDriver(
            "WarmHost.Xunit",
            libraries=("xunit.abstractions.dll", "xunit.core.dll", "xunit.execution.dotnet.dll"),
            stateless_namespaces=("Xunit", "Xunit.Abstractions", "Xunit.Sdk"),
            unsupported_keys=("failSkips",),
            lists_rows_key="preEnumerateTheories",
        ),
        settings_section="xUnit",
        harmless_settings=_HARMLESS_XUNIT_SETTINGS,
        config_file="xunit.runner.json",
    ),
    Framework(
        "NUnit",
        packages=("nunit",),
        package_prefix="nunit",
        test_attributes=("Test", "TestCase", "TestCaseSource", "Theory"),
        adapter="NUnit3TestAdapter",
        driver=WarmHostDriver("WarmHost.NUnit", libraries=("nunit.framework.dll",)),
        takes_vstest_options=True,
        settings_section="NUnit",
        harmless_settings=(
            *("NumberOfTestWorkers", "Verbosity", "ConsoleOut", "DisplayName"),
            *("TestOutputXml", "InternalTraceLevel"),
        ),
    ),
    Framework(
        "MSTest",
        packages=("mstest.testframework",),
        package_prefix="mstest",
        test_attributes=("TestMethod", "DataTestMethod"),
        adapter="MSTest.TestAdapter",
        driver=WarmHostDriver(
            "WarmHost.MSTest",
            libraries=("Microsoft.VisualStudio.TestPlatform.ObjectModel.dll",),
            stateless_namespaces=("Microsoft.VisualStudio.TestTools.UnitTesting",),
        ),
        takes_vstest_options=True,
        settings_section="MSTest",
        harmless_settings=("Parallelize", "CaptureTraceOutput", "DeleteDeploymentDirectoryAfterTestRunIsComplete"),
    ),
)
UNKNOWN = Framework("an unknown test framework")


def among(packages: Collection[str]) -> Framework:
    """The framework of a project that has restored these packages. The first row that fits wins."""
    fitting = (row for row in FRAMEWORKS if any(name in packages for name in row.packages))
    return next(fitting, UNKNOWN)


def second_among(packages: Collection[str]) -> Framework | None:
    """A further framework whose tests VSTest would find in the same assembly."""
    first = among(packages)
    with_adapters = (row for row in FRAMEWORKS if row.adapter != first.adapter and row.adapter.lower() in packages)
    return next((row for row in with_adapters if any(name in packages for name in row.packages)), None)


def platform_setting(assembly: Path) -> str:
    """A key of the tests' PLATFORM_CONFIG that could change a result, or nothing."""
    try:
        keys = read_framework_config(assembly.with_name(f"{assembly.stem}.{PLATFORM_CONFIG}"))
    except FileNotFoundError:
        return ""
    except (OSError, ValueError):  # the platform also accepts comments
        return "something that is not plain JSON"
    return next((key for key in keys if key in _UNSUPPORTED_PLATFORM_KEYS), "")


def read_framework_config(file: Path) -> dict[str, object]:
    """The settings in a framework's JSON file, with keys in lower case. It raises ValueError."""
    settings = json.loads(file.read_bytes())
    if not isinstance(settings, dict):
        raise ValueError("it holds no keys")
    return {key.lower(): value for key, value in settings.items()}
