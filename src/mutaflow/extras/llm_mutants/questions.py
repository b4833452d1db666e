"""What a model is asked about a function, and the form of its answer."""

from collections.abc import Mapping

import msgspec

from mutaflow.extras.llm_mutants.functions import Function, without_comments
from mutaflow.extras.llm_mutants.store import ProposedEdit
from mutaflow.llm.prompts import closed, list_of, rendered
from mutaflow.llm.protocol import Question
from mutaflow.system.files import digest_of

_FIELDS = {
    "original": "One whole expression or statement of the function, which occurs in it only once.",
    "replacement": "What takes its place. Empty to drop a statement.",
    "why": "The mistake that this imitates, in a few words.",
}
_TOKENS, _TOKENS_A_PROPOSAL = 2000, 200
_PROPOSAL = closed(**{name: {"type": "string", "description": meaning} for name, meaning in _FIELDS.items()})
SCHEMA = closed(proposals=list_of(_PROPOSAL))


def question_about(function: Function, most: int) -> Question:
    """It names no file and shows no comment, so that it depends on little besides the fingerprint."""
    return _question(function.file.dialect.NAME, without_comments(function.file.text, function.code.syntax), most)


def key_of(language: str, most: int) -> str:
    """A hash of all that is asked, but for the function."""
    question = _question(language, "", most)
    return digest_of([question.system, question.prompt, question.schema])[:16]


def proposals_in(answer: Mapping[str, object]) -> tuple[ProposedEdit, ...]:
    """The answer must fit the schema."""
    return msgspec.convert(answer["proposals"], tuple[ProposedEdit, ...])


def _question(language: str, source: str, most: int) -> Question:
    system = rendered("extras_system.txt.j2", language=language)
    prompt = rendered("extras_prompt.txt.j2", source=source, most=most)
    return Question(system, prompt, SCHEMA, _TOKENS + _TOKENS_A_PROPOSAL * most)
