import json
from dataclasses import fields
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from mutaflow import languages
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.pipeline import load, stages

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/pipeline.schema.json").read_bytes())
ENGINES = list(languages.ENGINES)
VALUES = [
    "text",
    "a\\b",
    "/a",
    "stock",
    "target",
    "",
    1,
    0,
    True,
    None,
    [],
    ["a"],
    ["a", 1],
    [[]],
    {},
    {"exclude": ["a"]},
]


def test_the_schema_has_the_keys_of_the_checker():
    Draft202012Validator.check_schema(SCHEMA)
    target = SCHEMA["$defs"]["target"]["properties"]
    assert tuple(SCHEMA["properties"]) == load.KEYS
    assert set(target) == set(load.TARGET_KEYS) == {field.name for field in fields(Target)[1:]}
    assert tuple(SCHEMA["$defs"]["stage"]["properties"]) == stages.KEYS
    assert tuple(SCHEMA["properties"]["stages"]["propertyNames"]["not"]["enum"]) == stages.RESERVED
    assert target["engine"]["anyOf"][0]["enum"] == ENGINES


def documents():
    target, stage = {"engine": "js", "project": "p"}, {"uses": "./s.py"}
    for value in VALUES:
        for key in (*load.TARGET_KEYS, "odd"):
            yield {"t": target | {key: value}}, {}
        for key in (*stages.KEYS[2:], "odd"):
            yield {}, {"a": stage, "s": stage | {key: value}}
        yield {}, {"s": {"run": value}}
        yield {"t": target | {"tests": [value]}}, {}
    for name in ("a b", "é", "_a", "a.b", "a.", "-a", "a:b", "a=b", "a*", "", "list", "a" * 101):
        yield {name: target}, {}
        yield {}, {name: stage}
    yield from (({"t": {}}, {}), ({}, {"s": {}}), ({}, {"s": stage | {"run": ["a"]}}))


@pytest.fixture
def accepts(here, monkeypatch):
    """The checker, less what only an engine knows."""
    monkeypatch.setitem(languages.ENGINES, "js", "toy_engine")
    monkeypatch.setattr(load, "check_with_engines", lambda *_: None)
    here.write("s.py", "def run(context): pass")

    def check(document):
        try:
            return bool(load.from_text(here.root, json.dumps(document)))
        except UsageError:
            return False

    return check


def test_the_schema_and_the_checker_agree(accepts):
    validator = Draft202012Validator(SCHEMA)
    whole = [{"version": 1, "targets": targets, "stages": stages} for targets, stages in documents()]
    assert [document for document in whole if validator.is_valid(document) != accepts(document)] == []
