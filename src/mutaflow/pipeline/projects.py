"""Opens an `api.Project` on what pipeline.yaml says."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from mutaflow.api import ExtrasSettings, Project
from mutaflow.model import events
from mutaflow.pipeline.load import Pipeline, load
from mutaflow.system import workers


@dataclass
class Residence:
    """A process that runs one command after another, and keeps compilers and test hosts up for all."""

    stack: ExitStack
    project: Project | None = None
    """That of the latest command."""

    def admit(self, project: Project) -> None:
        if self.project:
            project.take_over(self.project)
        else:
            self.stack.enter_context(project.resident())
        self.project = project


_residences: list[Residence] = []


@contextmanager
def resident() -> Iterator[Residence]:
    """Makes each project that is opened in the block take over from the one before.

    A command then reads pipeline.yaml, the files and the variables anew, just as it does by itself.
    """
    with ExitStack() as stack:
        _residences.append(Residence(stack))
        stack.callback(_residences.pop)
        yield _residences[-1]


def open_project(start: Path, listener: events.Listener = events.ignore) -> Project:
    """The project of the pipeline.yaml at `start`, or in the nearest folder above it."""
    return project_of(load(start), listener, workers.budget())


def project_of(pipeline: Pipeline, listener: events.Listener, workers: int) -> Project:
    extras = {
        target.name: ExtrasSettings(step.stage, step.options)
        for step in pipeline.steps
        if step.uses == "extras"
        for target in ([step.target] if step.target else pipeline.targets)
    }
    project = Project(
        pipeline.tree,
        pipeline.targets,
        pipeline.slices,
        workers=workers,
        listener=listener,
        extras=extras,
        smoke_tests=any(step.uses == "smoke" for step in pipeline.steps),
    )
    if _residences:
        _residences[-1].admit(project)
    return project
