"""The JavaScript test frameworks that have a driver, one row each. Any other runs through the project's test script."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

HELPERS = Path(__file__).parent / "helpers"


@dataclass(frozen=True)
class Framework:
    name: str
    """The name of its package, of its program, and of Stryker's `testRunner` for it."""
    packages: tuple[str, ...]
    """A process whose main file lies in one of these is a run of it."""
    isolates_files: bool
    """By default, one test file cannot see what another did in memory."""
    options_key: str
    """The key of its options in a Stryker config."""
    flags: Mapping[str, str] = field(default_factory=dict)
    """The flag for each of those options that is not named like it. An empty one is an option without effect here."""
    drops: tuple[str, ...] = ()
    """Flags that make it do something besides running the tests once."""
    adds: tuple[str, ...] = ()
    """Flags that switch the same off where its config has switched it on."""
    reporter_flags: tuple[str, ...] = ()
    """With these, its own command runs with the driver as its reporter. With none, the driver runs and stays up."""
    bail_flag: str = ""

    @property
    def driver(self) -> Path:
        return HELPERS / f"{self.name}.cjs"


INLINE, FILES = "inline", "files"
"""Values of `flags`: the option holds further options, or the names of test files."""

FRAMEWORKS = {
    framework.name: framework
    for framework in (
        Framework(
            name="vitest",
            packages=("vitest",),
            isolates_files=True,
            options_key="vitest",
            flags={"configFile": "--config", "related": ""},
            drops=("--coverage", "--typecheck", "--watch", "-w", "--ui", "--run"),
            adds=("--run", "--coverage.enabled=false", "--typecheck.enabled=false"),
        ),
        Framework(
            name="jest",
            packages=("jest", "jest-cli"),
            isolates_files=True,
            options_key="jest",
            flags={"configFile": "--config", "config": INLINE, "enableFindRelatedTests": "", "projectType": ""},
            drops=("--coverage", "--no-coverage", "--collectCoverage", "--collect-coverage", "--watch", "--watchAll"),
            adds=("--coverage=false",),
        ),
        Framework(
            name="mocha",
            packages=("mocha",),
            isolates_files=False,
            options_key="mochaOptions",
            flags={"spec": FILES},
            drops=("--watch", "-w"),
            adds=("--no-watch",),
            reporter_flags=("--no-parallel", "--reporter"),
            bail_flag="--bail",
        ),
    )
}
