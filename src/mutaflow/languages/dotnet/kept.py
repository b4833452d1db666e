"""The last inventory run of a workspace, which serves again as long as only tests have changed."""

from contextlib import suppress

from mutaflow.languages.dotnet import evaluation, report, tool
from mutaflow.languages.dotnet.building import Build
from mutaflow.languages.dotnet.invocation import Invoked, report_file
from mutaflow.languages.dotnet.setting import Setting
from mutaflow.system.files import digest, digest_of, remove, write_atomically


def inventory(setting: Setting) -> Invoked:
    """The kept run, or else a new one. Either way, the instrumented DLL ends up beside the tests."""
    build, key = setting.build, _key(setting)
    folder = build.space.private / "inventory"
    with suppress(OSError, ValueError):
        if (folder / "key").read_text() == key:
            listed = report.parse((folder / "report").read_bytes(), build.space.relative)
            build.put_beside_tests((folder / "dll").read_bytes())
            return setting.checked(Invoked(listed, (folder / "log").read_text("utf-8"), 0.0), {})
    invoked = setting.make_mutants()
    forget(build)
    write_atomically(folder / "report", report_file(build).read_bytes())
    write_atomically(folder / "dll", build.mutated[0].read_bytes())
    write_atomically(folder / "log", invoked.log)
    write_atomically(folder / "key", key)
    return invoked


def forget(build: Build) -> None:
    """An inventory that was refused must not be served again."""
    remove(build.space.private / "inventory/key")


def _key(setting: Setting) -> str:
    """All that Stryker's compile reads. The built DLL stands for resources, generated code and the version."""
    run, target, graph = setting.run, setting.job.target, setting.build.graph
    projects = [project for project in (*graph.linked, *graph.tools) if project not in graph.tests]
    files = [path for project in projects for path in (*project.compiled, *project.read) if path in run.tree.files]
    return digest_of(
        [
            digest(setting.build.original.read_bytes()),
            run.tree.digest(files),
            setting.job.files,
            {path: text.value for path, text in setting.job.carriers.items()},
            [project.packages for project in projects],
            evaluation.restore_key(run, target),
            tool.choose(run.tree, target).version,
            {key: value for key, value in setting.config.items() if key != "concurrency"},
            str(setting.build.space.root),
        ]
    )
