"""mutation-proposals/: a model's stored answers, and which function each belongs to.

Users commit this folder, so its format must not change. Each answer has a file of its own, which
is named by its content. So no file is ever rewritten, and branches merge without conflicts.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryFile

import msgspec

from mutaflow.extras.llm_mutants.alignment import Fragments
from mutaflow.extras.llm_mutants.functions import Function, SourceFile
from mutaflow.model.errors import UsageError
from mutaflow.system.files import digest, write_atomically

FOLDER = "mutation-proposals"
VERSION = 1


@dataclass(frozen=True)
class ProposedEdit:
    """One proposal, as the model wrote it. Nothing in it is trusted."""

    original: str
    replacement: str
    why: str = ""


@dataclass(frozen=True)
class StoredAnswer:
    """A model's proposals for one function. The fields are the keys of its file, in their order."""

    fingerprint: str
    """The function's fingerprint. It is empty for an answer imported from the LLM plug-in."""
    model: str
    question: str
    """A hash of the prompt and the schema."""
    file: str
    function: str
    """The function's name when it was asked about. `file` is of that time too."""
    proposals: tuple[ProposedEdit, ...]


# Reading and writing


def read_all(root: Path) -> list[StoredAnswer]:
    """Every stored answer. It raises UsageError for damaged files, and for a newer version."""
    answers, damaged = [], []
    for path in sorted((root / FOLDER).glob("**/*.json"), key=lambda path: path.parts):
        name = path.relative_to(root).as_posix()
        try:
            answers.append(_read(path, name))
        except OSError as error:
            damaged.append(f"{name}: {error.strerror}")
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            damaged.append(f"{name}: {error}")
    if damaged:
        raise UsageError(
            f"{FOLDER}/ holds what cannot be read as proposals",
            "Restore each file from version control, or delete it to have its function asked about again.",
            damaged,
        )
    return answers


def _read(path: Path, name: str) -> StoredAnswer:
    if not path.is_file():
        raise ValueError("it is not a plain file")
    value = json.loads(path.read_bytes())
    version = value.get("version") if isinstance(value, dict) else None
    if type(version) is not int or version < 1:
        raise ValueError("it has no version")
    if version > VERSION:
        raise UsageError(
            f"{name} has version {version}, and this mutaflow reads up to version {VERSION}",
            "Upgrade mutaflow.",
        )
    return msgspec.convert(value, StoredAnswer)


def require_writable(root: Path) -> None:
    """Raises UsageError unless an answer could be saved. Call it before paying for one."""
    try:
        (root / FOLDER).mkdir(exist_ok=True)
        TemporaryFile(dir=root / FOLDER).close()
    except OSError as error:
        raise _unwritable(error) from None


def save(root: Path, answer: StoredAnswer, scratch: Path | None = None) -> bool:
    """Writes an answer to its file, and gives False if that was there already."""
    text = _file_text(answer)
    prefix = answer.fingerprint[:16] or "imported"
    path = root / FOLDER / f"{prefix}-{digest(text)[:12]}.json"
    if path.exists():
        return False
    try:
        write_atomically(path, text, scratch)
    except OSError as error:
        raise _unwritable(error) from None
    return True


def _file_text(answer: StoredAnswer) -> str:
    """An answer as JSON, with each proposal on one line."""
    fields = {"version": VERSION, **asdict(answer)}
    proposals: Sequence[object] = fields.pop("proposals")
    head = "".join(f'  "{key}": {_as_json(value)},\n' for key, value in fields.items())
    rows = ",".join(f"\n    {_as_json(proposal)}" for proposal in proposals)
    return f'{{\n{head}  "proposals": [{rows}\n  ]\n}}\n'


def _as_json(value: object) -> str:
    """A value as JSON, which is escaped if any character of it would not show in a review."""
    readable = json.dumps(value, ensure_ascii=False)
    return readable if readable.isprintable() else json.dumps(value)


def _unwritable(error: OSError) -> UsageError:
    return UsageError(
        f"{FOLDER}/ cannot be written: {error.strerror}",
        "Make it a writable folder, or use `--frozen`.",
    )


# Matching answers to functions


@dataclass(frozen=True)
class MatchedAnswers:
    """What the stored answers hold for the current functions."""

    proposals: Mapping[Function, Sequence[ProposedEdit]]
    answered: frozenset[Function]
    """The functions that need no call.

    An answer to an older prompt is used, but its function is still asked about.
    """
    other_models: frozenset[str]
    """The models whose answers would fit, and are not used because `model` names another."""


def match(
    files: Sequence[SourceFile],
    answers: Sequence[StoredAnswer],
    model: str,
    question: str,
    fragments: Fragments,
) -> MatchedAnswers:
    """Finds the answers of `model`, and the imported ones, for the functions in these files."""
    by_fingerprint: dict[str, list[StoredAnswer]] = defaultdict(list)
    for answer in answers:
        by_fingerprint[answer.fingerprint].append(answer)

    proposals: dict[Function, list[ProposedEdit]] = defaultdict(list)
    answered, other_models = set(), set()
    for function, answer in _match_imported(files, by_fingerprint[""], fragments):
        proposals[function] += answer.proposals
        answered.add(function)

    for function in (unit for file in files for unit in file.units):
        for answer in _answers_about(function, by_fingerprint, model):
            if answer.model != model:
                other_models.add(answer.model)
                continue
            proposals[function] += answer.proposals
            if answer.question == question:
                answered.add(function)
    return MatchedAnswers(dict(proposals), frozenset(answered), frozenset(other_models))


def _answers_about(
    function: Function,
    by_fingerprint: Mapping[str, Sequence[StoredAnswer]],
    model: str,
) -> list[StoredAnswer]:
    """The answers of any model about a function.

    Those stored under another version of the parser count only if `model` has none under this
    one. A project that has paid under both keeps the mutants that its baseline knows.
    """
    answers = list(by_fingerprint.get(function.fingerprint, ()))
    if not any(answer.model == model for answer in answers):
        for fingerprint in function.other_fingerprints():
            if fingerprint != function.fingerprint:
                answers += by_fingerprint.get(fingerprint, ())
    return answers


def _match_imported(
    files: Sequence[SourceFile],
    answers: Sequence[StoredAnswer],
    fragments: Fragments,
) -> Iterator[tuple[Function, StoredAnswer]]:
    """Finds the functions of imported answers, which have no fingerprints of ours."""
    by_path = {file.path: file for file in files}
    placed = [(by_path[answer.file], answer) for answer in answers if answer.file in by_path]
    fragments.parse_all((file, edit.original) for file, answer in placed for edit in answer.proposals)
    for file, answer in placed:
        if function := _best_fit(file, answer, fragments):
            yield function, answer


def _best_fit(file: SourceFile, answer: StoredAnswer, fragments: Fragments) -> Function | None:
    """The function that still holds more than half of an answer's originals.

    Of several, the one with the answer's name wins, then the one with most, then the smallest.
    """
    originals = (fragments.of(file, edit.original).expression for edit in answer.proposals)
    sought = {original.code.shape for original in originals if original}

    def has_the_name(function: Function) -> bool:
        return bool(answer.function) and function.name == answer.function

    def fits(function: Function) -> bool:
        if not sought:
            return has_the_name(function)
        return 2 * len(sought & function.shapes) > len(sought)

    def rank(function: Function) -> tuple[bool, int, int]:
        return has_the_name(function), len(sought & function.shapes), -len(function.shapes)

    return max(filter(fits, file.functions.values()), key=rank, default=None)
