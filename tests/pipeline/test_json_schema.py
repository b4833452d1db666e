import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from msgspec import structs

from mutaflow import languages
from mutaflow.extras.options import options_of
from mutaflow.model.errors import UsageError
from mutaflow.pipeline import json_schema, load
from mutaflow.pipeline.schema import StageKeys, TargetKeys

FILE = Path(__file__).parents[2] / "docs/pipeline.schema.json"
TEXT = json_schema.text()  # now, before a fixture adds the toy engine
SCHEMA = json.loads(TEXT)
SCALARS = ["text", "a\\b", "/a", "stock", "target", "", 1, 0, True, None]
VALUES = [*SCALARS, [], ["a"], ["a", 1], [[]], {}, {"exclude": ["a"]}]


def test_the_file_is_what_the_types_give():
    remedy = "Write it again: ./dev python -m mutaflow.pipeline.json_schema docs/pipeline.schema.json"
    assert json.loads(FILE.read_bytes()) == SCHEMA, f"{FILE.name} is stale. {remedy}"
    Draft202012Validator.check_schema(SCHEMA)


def keys(kind):
    return [field.encode_name for field in structs.fields(kind)]


def documents():
    """Pairs of targets and stages."""
    target, stage = {"engine": "js", "project": "p"}, {"uses": "./s.py"}
    for value in VALUES:
        for key in (*keys(TargetKeys), "odd"):
            yield {"t": target | {key: value}}, {}
        for key in (*keys(StageKeys)[2:], "odd"):
            yield {}, {"a": stage, "s": stage | {key: value}}
        yield {}, {"s": {"run": value}}
        yield {"t": target | {"tests": [value]}}, {}
        yield {}, {"s": {"uses": "verify", "with": {"min_score": value}}}
        for block, key in (("llm", "parallel"), ("llm", "enabled"), ("heuristics", "enabled"), ("heuristics", "odd")):
            yield {}, {"s": {"uses": "extras", "with": {block: {key: value}}}}
    for name in ("a b", "é", "_a", "a.b", "a.", "-a", "a:b", "a=b", "a*", "", "list", "a" * 101):
        yield {name: target}, {}
        yield {}, {name: stage}
    yield {"t": target | {"max_silence": "{{ 5 }}", "runner": "{{ 'stock' }}"}}, {}
    yield {}, {"s": {"uses": "extras", "with": {"llm": {"parallel": "{{ 2 }}"}}}}
    yield from (({"t": {}}, {}), ({}, {"s": {}}), ({}, {"s": stage | {"run": ["a"]}}))


@pytest.fixture
def accepts(here, monkeypatch):
    """Whether the checker takes a document, less what only an engine knows."""
    monkeypatch.setitem(languages.ENGINES, "js", "toy_engine")
    monkeypatch.setattr(load, "_check_with_engines", lambda *_: None)
    here.write("s.py", "def run(context): pass")

    def check(document):
        try:
            for step in load.from_text(here.root, json.dumps(document)).steps:
                if step.uses == "extras":
                    options_of(step.options, "")
        except UsageError:
            return False
        return True

    return check


def test_the_schema_and_the_checker_agree(accepts):
    validator = Draft202012Validator(SCHEMA)
    whole = [{"version": 1, "targets": targets, "stages": stages} for targets, stages in documents()]
    assert [document for document in whole if validator.is_valid(document) != accepts(document)] == []
