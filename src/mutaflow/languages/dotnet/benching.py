"""The inventory run for the warm host: Stryker makes every mutant, and tests none."""

from mutaflow.languages.dotnet import copies, kept, layout, listing, memos, workspaces
from mutaflow.languages.dotnet.bench import Bench, Suite
from mutaflow.languages.dotnet.replay.runner import Runner
from mutaflow.languages.dotnet.setting import Setting
from mutaflow.model.mutants import Coverage


def bench(setting: Setting) -> Bench:
    build, space = setting.build, setting.build.space
    invoked = kept.inventory(setting)
    entries = listing.entries_of(invoked.report, setting.job, setting.scope)
    runner = Runner(build, setting.choice.platform, setting.test_filter, run_settings=True)
    copies.require_unused(runner, [dll.parent for dll in build.mutated], setting.job.target.max_silence)
    return Bench(
        suites=tuple(
            Suite(assembly, project.test_framework, space.root / project.run_settings if project.run_settings else None)
            for project, assembly in zip(build.graph.tests, build.assemblies, strict=True)
        ),
        mutated=build.original.name,
        original=build.original,
        mutants=tuple(listing.listed(entry, Coverage(static=entry.static)) for entry in entries),
        workspace=space,
        env=workspaces.env_of(space),
        warn=setting.warn,
        test_filter=setting.test_filter,
        behind=lambda ids: memos.behind(layout.program(setting.run, setting.job.target), entries, ids),
    )
