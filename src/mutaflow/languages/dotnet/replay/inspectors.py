"""Finds the tests that fail on the instrumented DLL only because they inspect it, and so can be left out."""

from collections.abc import Collection

from mutaflow.languages.dotnet import hollow
from mutaflow.languages.dotnet.replay.runner import NO_MUTANT, Runner


def among(suspects: Collection[str], runner: Runner, seconds: float) -> set[str]:
    """`suspects` passed on the original, then failed with no mutant on, and were not seen to reach one."""
    if not suspects:
        return set()
    build = runner.build
    again = runner.run(NO_MUTANT, seconds, suspects, bail=False)
    instrumented = build.mutated[0].read_bytes()
    hollowed = hollow.write(build.original, build.mutated[0], build.space.temp / "hollow.dll").read_bytes()
    try:
        build.put_beside_tests(hollowed)
        on_hollow = runner.run(NO_MUTANT, seconds, suspects, bail=False)
    finally:
        build.put_beside_tests(instrumented)
    return {test for test in suspects if test in again.failed and test in on_hollow.ran - on_hollow.failed.keys()}
