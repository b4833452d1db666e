"""Makes each stage of pipeline.yaml a doit task."""

from mutaflow.pipeline.dodo import *  # noqa: F403
