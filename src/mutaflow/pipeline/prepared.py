"""The pipeline as `mutate` will find it, for a command that must see the same sources."""

from pathlib import Path

from mutaflow.model.errors import Exit
from mutaflow.pipeline.load import Pipeline, load
from mutaflow.pipeline.running import load_and_execute, load_for
from mutaflow.pipeline.stages import preparing


def prepared(start: Path, command: str) -> Pipeline | Exit:
    """Runs the user's stages that make source. If one fails, it has been told, and this gives its exit code."""
    pipeline = load_for(start, command)
    if makers_of_source := sorted(preparing(pipeline.stages)):
        return load_and_execute(start, makers_of_source) or load(start)
    return pipeline
