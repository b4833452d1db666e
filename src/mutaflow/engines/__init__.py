"""The engines, by the name that pipeline.yaml gives them."""

from importlib import import_module
from typing import cast

from mutaflow.engines.protocol import Engine

ENGINES = {"dotnet": "mutaflow.engines.dotnet.engine", "js": "mutaflow.engines.js.engine"}


def engine_for(name: str) -> Engine:
    return cast(Engine, import_module(ENGINES[name]))
