"""The inventory run for the warm host: Stryker makes every mutant, and tests none."""

from pathlib import PurePosixPath

from mutaflow.engines.dotnet import copies, guards, kept, layout, listing, memos, workspaces
from mutaflow.engines.dotnet.bench import Bench, Suite
from mutaflow.engines.dotnet.invocation import Invoked
from mutaflow.engines.dotnet.replay.runner import Runner
from mutaflow.engines.dotnet.setting import Setting
from mutaflow.model.mutants import Coverage

_MARKS_OF_A_TEST = (b"[Fact]", b"[Test]", b"[TestMethod]", b"[Theory]", b"[TestCase(")


def bench(setting: Setting) -> Bench:
    build, space = setting.build, setting.build.space
    invoked = kept.or_else(setting, lambda: _inventory_run(setting))
    entries = listing.entries_of(invoked.report, setting.job, setting.scope)
    runner = Runner(build, setting.choice.platform, setting.test_filter)
    copies.require_unused(runner, [dll.parent for dll in build.mutated], setting.job.target.max_silence)
    return Bench(
        suites=tuple(
            Suite(assembly, project.test_framework, space.root / project.run_settings if project.run_settings else None)
            for project, assembly in zip(build.graph.tests, build.assemblies, strict=True)
        ),
        mutated=build.original.name,
        original=build.original,
        mutants=tuple(listing.listed(entry, Coverage(static=entry.static)) for entry in entries),
        filter_blocks=listing.filter_blocks,
        workspace=space,
        env=workspaces.env_of(space),
        test_filter=setting.test_filter,
        behind=lambda ids: memos.behind(layout.program(setting.run, setting.job.target), entries, ids),
    )


def _inventory_run(setting: Setting) -> Invoked:
    """Stryker insists on running some test first, so it gets as few as we can guess a filter for."""
    changes = {"coverage-analysis": "off", "concurrency": 1}  # it starts a test console for each worker
    if setting.choice.platform == "vstest" and not setting.test_filter and (name := _small_test_class(setting)):
        try:
            return setting.invoke({}, changes | {"test-case-filter": f"FullyQualifiedName~{name}"})
        except guards.NoTestsRan:
            setting.say(f"no test is named after {name}.cs, so Stryker starts again with all of them")
    return setting.invoke({}, changes)


def _small_test_class(setting: Setting) -> str | None:
    tree = setting.run.tree
    files = sorted((path for path in setting.build.graph.tests[0].compiled if path in tree.files), key=tree.size)
    for mark in _MARKS_OF_A_TEST:
        for path in files:
            name, data = PurePosixPath(path).stem, tree.read(path)
            is_plain = not any(word in data for word in (b"abstract ", b"#if", b"Ignore", b"Explicit", b"Skip"))
            if mark in data and name.isidentifier() and f"class {name}".encode() in data and is_plain:
                return name
    return None
