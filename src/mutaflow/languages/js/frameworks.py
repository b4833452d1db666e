"""The JavaScript test frameworks that mutaflow knows, one row each.

A row lets mutaflow tell a framework's process from the other steps of a test script. A driver is a
script in helpers/ that runs the framework's tests for us. With no driver, the test script runs.

test_writing.py has a framework's names for tests and hooks, for `improve`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

HELPERS = Path(__file__).parent / "helpers"

IN_SOURCE_TEST = "import.meta.vitest"
"""The condition under which a source file holds tests of its own."""
INLINE = "inline"
"""A value of `Framework.flags`: the option holds further options."""
FILES = "files"
"""A value of `Framework.flags`: the option holds the names of test files."""


@dataclass(frozen=True)
class Framework:
    """All that the runners and `init` know of one test framework."""

    name: str
    """The name of its package, of its program, and of Stryker's `testRunner` for it."""
    title: str
    """Its name in messages."""
    packages: tuple[str, ...]
    """The packages that hold its program. A process whose main file is in one is a run of it."""
    settings_files: str
    """A regular expression for the names of its config files."""
    options_key: str = ""
    """The key of its options in a Stryker config, where those take the place of the script's."""
    imported_from: str = ""
    """The module that its tests import, if that is not named like it."""
    has_driver: bool = True
    node_flag: str = ""
    """For one that is a part of Node: the flag that starts it. All its flags are then Node's own."""
    subcommand: str = ""
    """The first argument with which its program runs tests, if that program has other jobs too."""
    added_variables: Mapping[str, str] = field(default_factory=dict)
    """The variables that do what `added_flags` do, where a version may not know such a flag."""
    flags: Mapping[str, str] = field(default_factory=dict)
    """The flag for each of those options that is not named like it. An empty flag drops it."""
    dropped_flags: tuple[str, ...] = ()
    """The flags that make it do something besides running the tests once. One that ends in `=` has a value."""
    added_flags: tuple[str, ...] = ()
    """The flags that switch the same things off where its config has switched them on."""
    reporter_flags: tuple[str, ...] = ()
    """The flags that load the driver as a reporter of the framework's own command.

    Without any, the driver starts the framework and stays up between runs.
    """
    name_flag: str = ""
    """The flag that chooses tests by a pattern, where the driver cannot do that."""
    checks_state: bool = False
    """Whether its driver can give a file a warm worker that it has seen to be as good as new."""
    warm_script: str = ""
    """For one with `reporter_flags`: the helper that runs its own command many times in one process."""
    bail_flag: str = ""
    """The flag that stops its own command at the first failure."""
    build_failure: str = ""
    """For one that compiles all code first: a regular expression for what it prints if it cannot."""
    bundled_in: tuple[str, ...] = ()
    """The packages that bring it along, so that a project need not name it."""
    cache_folders: tuple[str, ...] = ()
    """The folders in node_modules where it keeps caches. A workspace gets no copy of them."""

    @property
    def driver(self) -> Path:
        return HELPERS / f"{self.name.replace(':', '-')}.cjs"

    @property
    def provided_by(self) -> tuple[str, ...]:
        """The packages of which a project needs one to use this framework."""
        return (self.name, *self.bundled_in)


_ROWS = (
    Framework(
        name="vitest",
        title="Vitest",
        packages=("vitest",),
        settings_files=r"(vite|vitest)\.(.*\.)?(config|workspace|projects)\..*",
        options_key="vitest",
        flags={"configFile": "--config", "related": ""},
        dropped_flags=("--coverage", "--typecheck", "--watch", "-w", "--ui", "--run"),
        added_flags=("--run", "--coverage.enabled=false", "--typecheck.enabled=false"),
        checks_state=True,
        cache_folders=(".vite", ".vite-temp", ".vitest"),
    ),
    Framework(
        name="jest",
        title="Jest",
        packages=("jest", "jest-cli"),
        settings_files=r"jest\.(.*\.)?(config|workspace|projects)\..*",
        options_key="jest",
        imported_from="@jest/globals",
        flags={
            "configFile": "--config",
            "config": INLINE,
            "enableFindRelatedTests": "",
            "projectType": "",
        },
        dropped_flags=(
            *("--coverage", "--no-coverage", "--collectCoverage", "--collect-coverage"),
            *("--watch", "--watchAll"),
        ),
        added_flags=("--coverage=false",),
        bundled_in=("react-scripts",),
    ),
    Framework(
        name="mocha",
        title="Mocha",
        packages=("mocha",),
        settings_files=r"\.mocharc.*",
        options_key="mochaOptions",
        flags={"spec": FILES},
        dropped_flags=("--watch", "-w"),
        # Mocha 11 and 12 take `--no-watch` for a flag of Node too, and start a second process.
        added_flags=("--watch=false",),
        reporter_flags=("--no-parallel", "--reporter"),
        warm_script="warm-mocha.cjs",
        bail_flag="--bail",
    ),
    Framework(
        name="node:test",
        title="node:test",
        packages=(),
        settings_files=r"node\.config\.json",
        node_flag="--test",
        dropped_flags=(
            *("--watch", "--experimental-test-coverage", "--test-concurrency="),
            *("--test-reporter=", "--test-reporter-destination="),
            *("--test-coverage-lines=", "--test-coverage-branches=", "--test-coverage-functions="),
        ),
        reporter_flags=("--test-concurrency=1", "--test-reporter"),
        name_flag="--test-name-pattern",
    ),
    Framework(
        name="ava",
        title="AVA",
        packages=("ava",),
        settings_files=r"ava\.config\..*",
        has_driver=False,
        dropped_flags=("--watch", "-w"),
    ),
    Framework(
        name="tap",
        title="tap",
        packages=("tap",),
        settings_files=r"\.taprc",
        has_driver=False,
        dropped_flags=("--100", "--check-coverage", "--watch", "-w"),
        added_variables={"TAP_ALLOW_EMPTY_COVERAGE": "1", "TAP_ALLOW_INCOMPLETE_COVERAGE": "1"},
    ),
    Framework(
        name="jasmine",
        title="Jasmine",
        packages=("jasmine",),
        settings_files=r"jasmine\.(json|[cm]?js)",
        has_driver=False,
    ),
    Framework(
        name="ng",
        title="ng test",
        packages=("@angular/cli",),
        settings_files=r"angular\.json|karma\.conf\..*",
        has_driver=False,
        imported_from="@angular/core/testing",
        subcommand="test",
        dropped_flags=("--watch", "--no-watch", "--coverage", "--code-coverage"),
        added_flags=("--watch=false",),
        # The first is from its esbuild builders, and the second from those on webpack.
        build_failure=r"^Application bundle generation failed|^Error: .* - error (TS|NG)\d+:",
    ),
)
FRAMEWORKS = {framework.name: framework for framework in _ROWS}
STRYKER_RUNNERS = {name: row for name, row in FRAMEWORKS.items() if row.options_key}
"""The frameworks that a Stryker config may start with no test script, by its `testRunner`."""
