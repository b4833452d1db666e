"""Opens an `api.Project` on what pipeline.yaml says."""

from pathlib import Path

from mutaflow.api import ExtrasSettings, Project
from mutaflow.model import events
from mutaflow.pipeline.load import Pipeline, load
from mutaflow.system import workers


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
    return Project(
        pipeline.tree,
        pipeline.targets,
        pipeline.slices,
        workers=workers,
        listener=listener,
        extras=extras,
        smoke_tests=any(step.uses == "smoke" for step in pipeline.steps),
    )
