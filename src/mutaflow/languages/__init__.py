"""The engines, by the name that pipeline.yaml gives them."""

from importlib import import_module
from typing import cast

from mutaflow.languages.protocol import Engine

ENGINES = {"dotnet": "mutaflow.languages.dotnet.engine", "js": "mutaflow.languages.js.engine"}


def engine_for(name: str) -> Engine:
    return cast(Engine, import_module(ENGINES[name]))
