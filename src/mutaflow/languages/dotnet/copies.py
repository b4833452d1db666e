"""Finds out whether the tests load a copy of the project's DLL, which Stryker would not replace."""

import glob
from collections.abc import Iterable
from pathlib import Path

from mutaflow.languages.dotnet import guards
from mutaflow.languages.dotnet.replay.runner import NO_MUTANT, THROWING, Runner


def require_unused(runner: Runner, folders: Iterable[Path], seconds: float) -> None:
    """Runs the tests once with a throwing switch in each copy under these folders, and in no other DLL."""
    build = runner.build
    original, instrumented = build.original.read_bytes(), build.mutated[0].read_bytes()
    found = {path for folder in folders for path in folder.rglob(glob.escape(build.original.name))}
    copies = sorted(path for path in found if path.is_file() and path.read_bytes() == original)
    if not copies:
        return
    aside = {path: path.with_name(f"{path.name}.aside") for path in copies}
    try:
        build.uninstrument()
        for path in copies:
            path.replace(aside[path])  # which keeps its date, for the next build
            path.write_bytes(instrumented)
        canary = runner.run(THROWING, seconds, bail=False)
        control = canary if canary.passed else runner.run(NO_MUTANT, seconds, bail=False)
        runner.tidy()
    finally:
        for path in filter(lambda path: aside[path].exists(), copies):
            aside[path].replace(path)
        build.put_beside_tests(instrumented)
    guards.enforce(guards.loads_a_copy(canary, control, [build.space.relative(path) for path in copies]))
