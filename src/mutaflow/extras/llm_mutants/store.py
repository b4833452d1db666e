"""mutation-proposals/: one file for each answer, named by its content. So none is rewritten, and none conflicts."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from mutaflow.extras.llm_mutants.alignment import Fragments
from mutaflow.extras.llm_mutants.functions import Function, SourceFile
from mutaflow.model.errors import UsageError
from mutaflow.system.files import digest, write_atomically

FOLDER = "mutation-proposals"
VERSION = 1


@dataclass(frozen=True)
class ProposedEdit:
    """As the model wrote it. Nothing in it is trusted."""

    original: str
    replacement: str
    why: str = ""


@dataclass(frozen=True)
class StoredAnswer:
    fingerprint: str
    """Of the function. An imported entry has none, and finds its function by its proposals."""
    model: str
    question: str
    """A hash of the prompt and the schema."""
    file: str
    function: str
    """Where it stood when it was asked about."""
    proposals: tuple[ProposedEdit, ...]


def read_all(root: Path) -> list[StoredAnswer]:
    """Raises UsageError for a file of a newer version, and for damaged ones."""
    entries, damaged = [], []
    for path in sorted((root / FOLDER).glob("**/*.json"), key=lambda each: each.parts):
        name = path.relative_to(root).as_posix()
        try:
            if not path.is_file():
                raise ValueError("it is not a plain file")
            entries.append(_entry(json.loads(path.read_bytes()), name))
        except (OSError, ValueError, RecursionError) as error:
            damaged.append(f"{name}: {error.strerror if isinstance(error, OSError) else error}")
    if damaged:
        raise UsageError(
            f"{FOLDER}/ holds what cannot be read as proposals",
            "Restore each file from version control, or delete it to have its function asked about again.",
            damaged,
        )
    return entries


def require_writable(root: Path) -> None:
    """Before anything is paid for."""
    from tempfile import TemporaryFile

    try:
        (root / FOLDER).mkdir(exist_ok=True)
        TemporaryFile(dir=root / FOLDER).close()
    except OSError as error:
        raise _unwritable(error) from None


def save(root: Path, entry: StoredAnswer, scratch: Path | None = None) -> bool:
    """False if it was there already."""
    text = _text_of(entry)
    path = root / FOLDER / f"{entry.fingerprint[:16] or 'imported'}-{digest(text)[:12]}.json"
    if path.exists():
        return False
    try:
        write_atomically(path, text, scratch)
    except OSError as error:
        raise _unwritable(error) from None
    return True


def _entry(value: object, name: str) -> StoredAnswer:
    import msgspec

    version = value.get("version") if isinstance(value, dict) else None
    if type(version) is not int or version < 1:
        raise ValueError("it has no version")
    if version > VERSION:
        raise UsageError(
            f"{name} has version {version}, and this mutaflow reads up to version {VERSION}", "Upgrade mutaflow."
        )
    try:
        return msgspec.convert(value, StoredAnswer)
    except msgspec.ValidationError as error:
        raise ValueError(error) from None


def _text_of(entry: StoredAnswer) -> str:
    """A proposal a line."""
    fields = {"version": VERSION, **asdict(entry)}
    proposals: Sequence[object] = fields.pop("proposals")
    head = "".join(f'  "{key}": {_as_json(value)},\n' for key, value in fields.items())
    rows = ",".join(f"\n    {_as_json(each)}" for each in proposals)
    return f'{{\n{head}  "proposals": [{rows}\n  ]\n}}\n'


def _as_json(value: object) -> str:
    """Escaped if anything in it would not show in a review."""
    readable = json.dumps(value, ensure_ascii=False)
    return readable if readable.isprintable() else json.dumps(value)


def _unwritable(error: OSError) -> UsageError:
    return UsageError(f"{FOLDER}/ cannot be written: {error.strerror}", "Make it a writable folder, or use `--frozen`.")


# Which stored answers belong to which of today's functions.


@dataclass(frozen=True)
class MatchedAnswers:
    proposals: Mapping[Function, Sequence[ProposedEdit]]
    answered: frozenset[Function]
    """Those that need no call. An answer to an older prompt is replayed, and its function is still asked about."""
    other_models: frozenset[str]
    """Those whose answers would have fitted."""


def replay(
    files: Sequence[SourceFile], entries: Sequence[StoredAnswer], model: str, question: str, fragments: Fragments
) -> MatchedAnswers:
    by_fingerprint: dict[str, list[StoredAnswer]] = defaultdict(list)
    for entry in entries:
        by_fingerprint[entry.fingerprint].append(entry)
    fitting = [(unit, entry) for file in files for unit in file.units for entry in by_fingerprint[unit.fingerprint]]
    own = [(unit, entry) for unit, entry in fitting if entry.model == model]
    imported = list(_imported(files, by_fingerprint[""], fragments))
    proposals: dict[Function, list[ProposedEdit]] = defaultdict(list)
    for function, entry in (*imported, *own):
        proposals[function] += entry.proposals
    answered = [*(unit for unit, entry in own if entry.question == question), *(each for each, _ in imported)]
    return MatchedAnswers(
        dict(proposals), frozenset(answered), frozenset(entry.model for _, entry in fitting) - {model}
    )


def _imported(
    files: Sequence[SourceFile], entries: Sequence[StoredAnswer], fragments: Fragments
) -> Iterator[tuple[Function, StoredAnswer]]:
    """The plug-in's fingerprints are not ours, so an entry goes to the function that still holds most of it."""
    by_path = {file.path: file for file in files}
    placed = [(by_path[entry.file], entry) for entry in entries if entry.file in by_path]
    fragments.learn((file, each.original) for file, entry in placed for each in entry.proposals)
    for file, entry in placed:
        if function := _best_fit(file, entry, fragments):
            yield function, entry


def _best_fit(file: SourceFile, entry: StoredAnswer, fragments: Fragments) -> Function | None:
    readings = (fragments.of(file, each.original).expression for each in entry.proposals)
    sought = {each.code.shape for each in readings if each}

    def is_namesake(function: Function) -> bool:
        return bool(entry.function) and function.name == entry.function

    def fit(function: Function) -> tuple[bool, int, int]:
        return is_namesake(function), len(sought & function.shapes), -len(function.shapes)

    functions = file.functions.values()
    holding = [
        each for each in functions if 2 * len(sought & each.shapes) > len(sought) or (not sought and is_namesake(each))
    ]
    return max(holding, key=fit, default=None)
