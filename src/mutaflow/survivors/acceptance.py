"""`accept`: records chosen survivors in the baseline, with a reason.

A survivor is either equivalent, so that no test can kill it, or not worth testing. Only the first
kind raises the adjusted score. It is a claim about one mutant, so it is the default for ids alone.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from mutaflow.core import accepting, baseline, gate
from mutaflow.core.baseline import EQUIVALENT, EXTRA, REASON, Baseline
from mutaflow.core.function_names import named_functions
from mutaflow.core.partial_gate import with_all_mutants
from mutaflow.core.target_model import TargetModel
from mutaflow.model.errors import UsageError, did_you_mean
from mutaflow.model.mutants import LIVING
from mutaflow.model.results import SliceResult
from mutaflow.model.scores import Counts, count
from mutaflow.reports.folding import name_of
from mutaflow.survivors.by_id import CheckedMutant, check_mutants
from mutaflow.survivors.work_list import MutantSet, WorkItem, items_of, paths_named
from mutaflow.system.run import Run

_LIKE_AN_ID = re.compile(r"(?=.*\d)[0-9a-f]{4,16}|[a-f]{10}|[a-f]{16}", re.IGNORECASE)
_MOST_SUGGESTED = 10
_NOTHING_ACCEPTED = "Nothing was accepted. See `mutaflow survivors`."


@dataclass(frozen=True)
class Acceptance:
    """What `accept` did to the baseline."""

    as_equivalent: Sequence[WorkItem]
    as_not_worth_testing: Sequence[WorkItem]
    passed_over: int
    """How many survivors of a function or a file had a reason already, and keep it."""
    replaced_reasons: Sequence[str]
    is_changed: bool
    is_new_file: bool
    counts: Counts | None
    """The whole project's verdicts, if the ledger has them all."""
    equivalent: int


def accept(
    run: Run,
    mutant_sets: Sequence[MutantSet],
    names: Sequence[str],
    reason: str,
    equivalent: bool | None,
) -> Acceptance:
    """It writes nothing unless each name stands for a mutant that still survives."""
    old = baseline.load(run.root)
    ids = [name for name in names if _LIKE_AN_ID.fullmatch(name.strip())]
    checked = check_mutants(ids, mutant_sets, old) if ids else []
    by_id = {item.id: item for item in map(_require_survivor, checked)}
    places = [name for name in names if name not in ids]
    found = [item for name in places for item in _survivors_in(run, mutant_sets, name)]

    items, slices = _among_all_known(mutant_sets, [*by_id.values(), *found])
    old = baseline.load(run.root)  # it may have been edited while the mutants were tested
    comparison = gate.compare(old or Baseline(), slices)
    reasons = {id(result): entry.reason for entry, result in comparison.kept if entry.reason}
    chosen = [item for item in items if item.id in by_id or id(item.result) not in reasons]

    def is_equivalent(item: WorkItem) -> bool:
        return item.id in by_id if equivalent is None else equivalent

    noted = [(item.result, _notes(item, reason, is_equivalent(item))) for item in chosen]
    new = accepting.with_notes(comparison, noted)
    is_changed = bool(chosen) and baseline.save(run.root, new)

    replaced = (reasons.get(id(item.result), reason) for item in chosen)
    known = [mutants.verdicts.known_result() for mutants in mutant_sets if not mutants.is_extra]
    results = [result for result in known if result]
    is_whole = len(results) == len(known)
    return Acceptance(
        as_equivalent=[item for item in chosen if is_equivalent(item)],
        as_not_worth_testing=[item for item in chosen if not is_equivalent(item)],
        passed_over=len(items) - len(chosen),
        replaced_reasons=[text for text in replaced if text != reason],
        is_changed=is_changed,
        is_new_file=not old,
        counts=count(results) if is_whole else None,
        equivalent=gate.compare(new, results).equivalent_in(results) if is_whole else 0,
    )


def _notes(item: WorkItem, reason: str, is_equivalent: bool) -> dict[str, object]:
    notes: dict[str, object] = {REASON: reason}
    if not is_equivalent:
        notes[EQUIVALENT] = False
    if item.is_extra:
        notes[EXTRA] = True
    return notes


def _require_survivor(mutant: CheckedMutant) -> WorkItem:
    if mutant.item and mutant.status in LIVING:
        return mutant.item
    now = "its code changed, or is no longer mutated"
    if mutant.status:
        now = f"its verdict is {mutant.status}"
    raise UsageError(f"{mutant.id} is no survivor: {now}", _NOTHING_ACCEPTED)


def _among_all_known(
    mutant_sets: Sequence[MutantSet],
    items: Sequence[WorkItem],
) -> tuple[list[WorkItem], list[SliceResult]]:
    """The items once each, and results that hold them and every other mutant that is known.

    The baseline needs the others, to record the look-alikes of its new entries.
    """
    found, slices = list[WorkItem](), list[SliceResult]()
    for mutants in mutant_sets:
        kind = mutants.target.name, mutants.is_extra
        own = {item.key: item for item in items if (item.owner.target, item.is_extra) == kind}
        owners = list({id(item.owner): item.owner for item in own.values()}.values())
        if owners:
            by_key = {item.key: item for item in items_of(owners, [])} | own
            sources = {file: text for owner in owners for file, text in owner.sources.items()}
            results = tuple(item.result for item in by_key.values())
            part = replace(owners[0], sources=sources, results=results)
            slices.append(part if mutants.is_extra else with_all_mutants(mutants.run, mutants.target, part))
        elif not mutants.is_extra and (known := mutants.verdicts.known_result()):
            slices.append(known)
        found += own.values()
    return found, slices


# Functions, files and globs


def _survivors_in(run: Run, mutant_sets: Sequence[MutantSet], name: str) -> list[WorkItem]:
    """The survivors of `PATH`, `FUNCTION` or `PATH:FUNCTION`."""
    files, function = _files_and_function(run, mutant_sets, name)
    built_ins = [mutants.result(files) for mutants in mutant_sets if not mutants.is_extra]
    extras = [mutants.result(files) for mutants in mutant_sets if mutants.is_extra]
    items = items_of(built_ins, extras)
    living = sorted((item for item in items if item.status in LIVING), key=lambda item: item.result.order)
    if not living:
        raise UsageError(f'"{name}" holds no survivor', _NOTHING_ACCEPTED)
    if not function:
        return living
    if chosen := _of_the_label(living, function) or _of_the_declaration(items, living, function):
        return chosen
    others = list(dict.fromkeys(f"{item.file}:{_shown_name(item)}" for item in living))
    remedy = "Nothing was accepted. Name one of these functions, or the file."
    raise UsageError(f'"{name}" holds no survivor of its own', remedy, others[:_MOST_SUGGESTED])


def _files_and_function(run: Run, mutant_sets: Sequence[MutantSet], name: str) -> tuple[frozenset[str], str]:
    """The files to test for a name, and the function that it names in them, if any."""
    models = [mutants.verdicts.target_model for mutants in mutant_sets]
    sources = {file for model in models for file in model.layout.sources}
    colons = (found.start() for found in re.finditer(":", name))  # a route or a drive has one too
    for place, inside in [(name, ""), *((name[:colon], name[colon + 1 :]) for colon in colons)]:
        with suppress(UsageError):
            if place:
                return paths_named(run.tree, [place], sources), inside

    nodes = [node for model in models for node in model.program.nodes if node.file in sources]
    if files := frozenset(node.file for node in nodes if node.file and _is_called(node.name, name)):
        return files, name
    if files := frozenset(file for model in models for file in _files_with_the_label(model, name)):
        return files, name
    names = [*sources, *(_plain(node.name).rpartition(".")[2] for node in nodes)]
    longer = [file for file in sorted(sources) if file.endswith(f"/{name}")]
    hint = did_you_mean(name, longer[:1], cutoff=0) or did_you_mean(name, names, cutoff=0.8)
    what = f'"{name}" is no id, and no function or file that is mutated'
    raise UsageError(what, f"{hint} {_NOTHING_ACCEPTED}".lstrip())


def _files_with_the_label(model: TargetModel, name: str) -> Iterator[str]:
    for file in model.layout.sources:
        functions = named_functions(model.text(file), model.program.functions(file))
        if any(function.name and f"{name} in ".startswith(f"{function.name} in ") for function in functions):
            yield file


def _shown_name(item: WorkItem) -> str:
    return name_of(item.result, item.owner)


def _of_the_label(survivors: Sequence[WorkItem], label: str) -> list[WorkItem]:
    """The survivors of a route or a callback, by the name that reports show for it."""
    labelled = (item for item in survivors if label != item.result.identity.declaration)
    named = [item for item in labelled if f" in {_shown_name(item)}".endswith(f" in {label}")]
    places = sorted({f"{item.file}:{label}" for item in named})
    if len(places) > 1:
        raise UsageError(f'several functions are called "{label}"', "Name one of these.", places)
    return named


def _of_the_declaration(items: Sequence[WorkItem], survivors: Sequence[WorkItem], name: str) -> list[WorkItem]:
    """A function's survivors, without those of the routes that it registers."""
    inside = set(map(id, _of_the_function(items, name)))
    own = (item for item in survivors if _shown_name(item).endswith(item.result.identity.declaration))
    return [item for item in own if id(item) in inside]


def _of_the_function(items: Sequence[WorkItem], function: str) -> list[WorkItem]:
    """A name must not take in more than the person meant, so it has to be that of one function."""
    named = [item for item in items if _is_called(item.result.identity.declaration, function)]
    places = sorted({f"{item.file}:{item.result.identity.declaration}" for item in named})
    if len(places) > 1:
        exact = [item for item in named if item.result.identity.declaration == function]
        if len({item.file for item in exact}) == 1 == len({item.file for item in named}):
            return exact
        raise UsageError(f'several functions are called "{function}"', "Name one of these.", places)
    return named


def _is_called(declaration: str, name: str) -> bool:
    """Whether the name is the declaration's, or its end, with or without the parameters."""
    forms = declaration, _plain(declaration)
    return any(form == name or form.endswith(f".{name}") for form in forms)


def _plain(declaration: str) -> str:
    """A declaration's name without parameters, numbers of type parameters, `static`, `get` or `set`."""
    return re.sub(r"`+\d+|\b(?:static|get|set) ", "", declaration.partition("(")[0])
