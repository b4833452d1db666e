"""The JSON schema of pipeline.yaml, for editors. It is generated from the types that check the file.

To write it again: `python -m mutaflow.pipeline.json_schema docs/pipeline.schema.json`.
"""

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from mutaflow.extras.llm_mutants.options import LlmMutantOptions
from mutaflow.extras.options import Heuristics
from mutaflow.languages import ENGINES
from mutaflow.llm.settings import Settings
from mutaflow.pipeline.schema import PipelineKeys, StageKeys, TargetKeys, keys_of
from mutaflow.pipeline.stage_code import PLUG_INS, built_in_names

Schema = dict[str, Any]

_BLOCKS: dict[tuple[str, str], type] = {
    ("extras", "heuristics"): Heuristics,
    ("extras", "llm"): LlmMutantOptions,
    ("improve", "llm"): Settings,
}
"""The options that a stage declares as any mapping, and checks against this type before it runs."""
_TEMPLATE = {"$ref": "#/$defs/Template"}


def text() -> str:
    """The content of docs/pipeline.schema.json."""
    options_types = {}
    for name in built_in_names():
        options = getattr(import_module(f"{PLUG_INS}.{name}"), "OPTIONS", None)
        if options:
            options_types[name] = keys_of(options, f"{name.title()}With")
    _, definitions = msgspec.json.schema_components([PipelineKeys, *options_types.values(), *_BLOCKS.values()])

    # What follows is what the types cannot say.
    pipeline = definitions.pop(PipelineKeys.__name__)
    stage = definitions.pop(StageKeys.__name__)
    target = definitions[TargetKeys.__name__]
    target["properties"]["engine"]["enum"] = list(ENGINES)
    stage["oneOf"] = [{"required": ["uses"]}, {"required": ["run"]}]
    stage["allOf"] = [_when_used(name, kind) for name, kind in options_types.items()]
    for (name, key), kind in _BLOCKS.items():
        definitions[options_types[name].__name__]["properties"][key] = _reference(kind)
    for name, definition in definitions.items():
        is_llm_block = name in (Settings.__name__, LlmMutantOptions.__name__)
        _allow(definition, [_TEMPLATE, {"type": "null"}] if is_llm_block else [_TEMPLATE])

    template = {"description": "Text with Jinja2 in it.", "type": "string", "pattern": r"\{[{%]"}
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **pipeline,
        "title": "mutaflow pipeline",
        "$defs": {StageKeys.__name__: stage, **definitions, "Template": template},
    }
    return json.dumps(schema, indent=2) + "\n"


def _when_used(stage_name: str, options_type: type) -> Schema:
    return {
        "if": {"properties": {"uses": {"const": stage_name}}, "required": ["uses"]},
        "then": {"properties": {"with": _reference(options_type)}},
    }


def _reference(kind: type) -> Schema:
    return {"$ref": f"#/$defs/{kind.__name__}"}


def _allow(definition: Schema, alternatives: list[Schema]) -> None:
    """Lets each key of a mapping have one of these values too, such as a template for a number."""
    for key, value in definition["properties"].items():
        notes = {name: value.pop(name) for name in ("description", "default") if name in value}
        definition["properties"][key] = {**notes, "anyOf": [value, *alternatives]}


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(text().encode())
