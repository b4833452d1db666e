"""The importer for users of @hughescr/stryker-llm-mutator (1.3.0), which `init` calls.

It translates the plug-in's `llmMutator` block into the `with:` of the extras stage, and copies the
answers in its cache, which are paid for, into mutation-proposals/.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from mutaflow.extras.llm_mutants import store
from mutaflow.extras.options import options_of
from mutaflow.languages.documents import mapping
from mutaflow.languages.js import config, discovery
from mutaflow.languages.js.config import read_config
from mutaflow.languages.paths import joined
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.text import counted
from mutaflow.system.files import read_json
from mutaflow.system.tree import Tree

KEY = "llmMutator"
_OUR_KEYS = {
    "heuristics.enabled": "heuristics.enabled",
    "heuristics.operators": "heuristics.operators",
    "heuristics.skipUncovered": "heuristics.skip_uncovered",
    "model": "llm.model",
    "openAiBaseUrl": "llm.base_url",
    "openAiPricing.inputPerMTok": "llm.prices.input",
    "openAiPricing.outputPerMTok": "llm.prices.output",
    **{f"{place}budget.maxCostUsd": "llm.max_cost_usd" for place in ("", "dynamicLLM.")},
    **{f"{place}budget.maxLlmCallsPerRun": "llm.max_calls" for place in ("", "dynamicLLM.")},
    **{f"{place}budget.maxCandidatesPerFile": "llm.proposals_per_function" for place in ("", "dynamicLLM.")},
    **{f"{place}budget.topSpansPerFile": "llm.functions_per_file" for place in ("", "dynamicLLM.")},
    "dynamicLLM.enabled": "llm.enabled",
    "dynamicLLM.frozen": "llm.frozen",
    "dynamicLLM.parallelBatches": "llm.parallel",
    "dynamicLLM.targeting.topSpansPerFile": "llm.functions_per_file",
    "dynamicLLM.targeting.minRiskScore": "llm.min_risk",
    "dynamicLLM.diminishingReturns.window": "llm.yield_window",
    "dynamicLLM.diminishingReturns.minYieldPerCall": "llm.min_yield",
}
"""Our key for each of the plug-in's. Of two keys with one meaning, the later wins."""
_PROVIDERS: Mapping[str, Mapping[str, object]] = {
    "anthropic-agent-sdk": {"provider": "claude-cli"},
    "anthropic-api": {"provider": "anthropic"},
    "openai": {"provider": "openai"},
    "openai-compatible": {"provider": "openai"},
    "mock": {"frozen": True},
}


@dataclass(frozen=True)
class PluginConfig:
    """The `llmMutator` block of one target's Stryker config."""

    target: Target
    path: str
    keys: Mapping[str, object]
    """The block's values, by dotted keys such as `dynamicLLM.enabled`."""


def plugin_configs(tree: Tree, targets: Sequence[Target], note: Callable[[str], None]) -> Iterator[PluginConfig]:
    for target in targets:
        path = config.config_file(tree, target.project) if target.engine == "js" else None
        if path and any(word.encode() in tree.read(path) for word in (KEY, config.LLM_MUTATOR)):
            try:
                options = read_config(tree, path)
                block = mapping(options.get(KEY) or {}, f'{path}: "{KEY}"')
                yield PluginConfig(target, path, dict(_flat(block)))
            except UsageError as error:
                note(_untranslated(error))


def extras_options(found: Sequence[PluginConfig], note: Callable[[str], None]) -> Mapping[str, object]:
    """The `with:` of the extras stage. It serves every target, so the first block that says anything decides."""
    translations = []
    for block in found:
        try:
            if options := _translated(block, note):
                translations.append((block.path, options))
        except UsageError as error:
            note(_untranslated(error))
    if not translations:
        return {}
    (path, options), *others = translations
    note(f"took the settings of `extras` from {KEY} in {path}; they apply to every target")
    for other, its_options in others:
        if its_options != options:
            note(f"{other}: its {KEY} differs from that in {path}, and is ignored")
    return options


def _untranslated(error: UsageError) -> str:
    return f"{KEY} is not translated: {error.what}. Once that is mended, `mutaflow init --print` shows its settings"


def _translated(block: PluginConfig, note: Callable[[str], None]) -> Mapping[str, object]:
    options: dict[str, Any] = {}
    for theirs in (key for key in _OUR_KEYS if key in block.keys):
        *sections, key = _OUR_KEYS[theirs].split(".")
        section = options
        for name in sections:
            section = section.setdefault(name, {})
        section[key] = block.keys[theirs]
    for key in sorted(block.keys.keys() - {*_OUR_KEYS, "provider", "cacheDir"}):
        note(f'{block.path}: {KEY}\'s "{key}" has no counterpart, and is ignored')
    if "llm" in options or "provider" in block.keys:
        options["llm"] = _with_provider(options.get("llm", {}), block)
    options_of(options, f"{block.path}: {KEY}, translated")
    return options


def _with_provider(llm: Mapping[str, object], block: PluginConfig) -> Mapping[str, object]:
    name = str(block.keys.get("provider", "anthropic-agent-sdk"))
    if name not in _PROVIDERS:
        raise UsageError(f'{block.path}: {KEY} has no provider "{name}"', f"Use one of {', '.join(_PROVIDERS)}.")
    if name.startswith("openai"):
        return {"model": "haiku", **llm, **_PROVIDERS[name]}  # the plug-in's default for every provider
    without_openai_keys = {key: value for key, value in llm.items() if key not in ("base_url", "prices")}
    return {**without_openai_keys, **_PROVIDERS[name]}


def _flat(keys: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in keys.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value


# The plug-in's cache of answers.


_FOLDER = ".stryker-llm-cache"
_IMPORTED, _PRESENT = "imported", "imported before"


class _Candidate(msgspec.Struct):
    original: str
    replacement: str
    rationale: str = ""


class _Value(msgspec.Struct):
    candidates: list[_Candidate]


class _Meta(msgspec.Struct, rename="camel"):
    file_name: str = ""
    function_name: str = ""


class _Cached(msgspec.Struct):
    value: _Value
    model: str = ""
    meta: _Meta = msgspec.field(default_factory=_Meta)


def import_caches(tree: Tree) -> Iterator[str]:
    """Imports each project's cache, and gives a line about it. The cache itself stays as it is."""
    targets = [found.target for found in discovery.find_targets(tree, lambda _: None)]
    blocks = plugin_configs(tree, targets, lambda _: None)
    named = {block.target.project: str(block.keys.get("cacheDir", _FOLDER)) for block in blocks}
    for project in dict.fromkeys(target.project for target in targets):
        folder = joined(project, named.get(project, _FOLDER))
        files = sorted((tree.root / folder).glob("*.json"))
        outcomes = Counter(_import(tree, project, file) for file in files)
        new = outcomes.pop(_IMPORTED, 0)
        left = ", ".join(f"{number} {why}" for why, number in sorted(outcomes.items()))
        if new or left:
            line = f"Imported {counted(new, 'answer')} from {folder} into {store.FOLDER}/"
            yield f"{line}; left out: {left}" if left else line


def _import(tree: Tree, project: str, path: Path) -> str:
    """Imports one cached answer, and returns the outcome in words that follow a count."""
    if not (cached := read_json(path, _Cached)):
        return "damaged"
    if not cached.meta.file_name:
        return "without a file name (the plug-in's migrate-cache-fingerprint script adds it)"
    if not (file := _file_named(tree, project, cached.meta.file_name)):
        return "whose file is gone"
    proposals = tuple(
        store.ProposedEdit(candidate.original, candidate.replacement, candidate.rationale)
        for candidate in cached.value.candidates
    )
    entry = store.StoredAnswer("", cached.model, "", file, cached.meta.function_name, proposals)
    return _IMPORTED if store.save(tree.root, entry) else _PRESENT


def _file_named(tree: Tree, project: str, absolute: str) -> str | None:
    """The project's file that a path on another machine stands for: the longest end of it that names one."""
    parts = absolute.replace("\\", "/").split("/")
    ends = (joined(project, "/".join(parts[start:])) for start in range(len(parts)) if parts[start])
    return next((path for path in ends if path in tree.files), None)
