"""The languages that have extras, by `engine.LANGUAGE`."""

from importlib import import_module
from typing import cast

from mutaflow.extras.protocol import Language

LANGUAGES = {"typescript": "mutaflow.languages.js.extras", "cs": "mutaflow.languages.dotnet.extras"}


def language_for(name: str) -> Language:
    return cast(Language, import_module(LANGUAGES[name]))
