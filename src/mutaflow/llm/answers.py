"""What every answer passes before a feature sees it: it fits its schema, and holds no key."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mutaflow.llm.protocol import Answer, Question
from mutaflow.system import credentials, secrets

_FAILURE_LENGTH = 400


def checked(answer: Answer, question: Question) -> Answer:
    failure = answer.failure
    if answer.value is not None:
        value = _respelled(answer.value, question.schema)
        if not (failure := _fault_of(value, question)):
            return replace(answer, value=value)
    return replace(answer, value=None, failure=" ".join(secrets.masked(failure).split())[:_FAILURE_LENGTH])


def _respelled(value: Any, schema: Any) -> Any:
    """Structured output does not keep the case of an enum's values."""
    if not isinstance(schema, Mapping):
        return value
    if isinstance(value, dict):
        return {key: _respelled(each, schema.get("properties", {}).get(key)) for key, each in value.items()}
    if isinstance(value, list):
        return [_respelled(each, schema.get("items")) for each in value]
    if isinstance(value, str) and value not in (allowed := schema.get("enum", ())):
        return next((each for each in allowed if str(each).lower() == value.lower()), value)
    return value


def _fault_of(value: object, question: Question) -> str:
    from jsonschema import Draft202012Validator

    text = json.dumps(value, ensure_ascii=False)
    if credentials.occur_in(text):
        return "the answer holds a key"
    error = next(Draft202012Validator(question.schema).iter_errors(value), None)
    return f"the answer does not fit the schema at {error.json_path}: {error.message}" if error else ""
