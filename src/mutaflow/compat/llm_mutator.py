"""The `llmMutator` block of @hughescr/stryker-llm-mutator (1.3.0), as the `with:` of the extras stage."""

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
from mutaflow.languages.js.config import read_js_config
from mutaflow.languages.paths import joined
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.text import counted
from mutaflow.system.files import read_record
from mutaflow.system.tree import Tree

KEY = "llmMutator"
_OURS = {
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
"""Of two keys with one meaning, the later wins."""
_PROVIDERS: Mapping[str, Mapping[str, object]] = {
    "anthropic-agent-sdk": {"provider": "claude-cli"},
    "anthropic-api": {"provider": "anthropic"},
    "openai": {"provider": "openai"},
    "openai-compatible": {"provider": "openai"},
    "mock": {"frozen": True},
}


@dataclass(frozen=True)
class PluginConfig:
    target: Target
    path: str
    keys: Mapping[str, object]
    """Flat, with dots."""


def plugin_configs(tree: Tree, targets: Sequence[Target], note: Callable[[str], None]) -> Iterator[PluginConfig]:
    for target in targets:
        path = config.config_file(tree, target)
        if path and any(word.encode() in tree.read(path) for word in (KEY, config.LLM_MUTATOR)):
            try:
                options = read_js_config(tree, path)
                yield PluginConfig(target, path, dict(_flat(mapping(options.get(KEY) or {}, f'{path}: "{KEY}"'))))
            except UsageError as error:
                note(_untranslated(error))


def extras_options(found: Sequence[PluginConfig], note: Callable[[str], None]) -> Mapping[str, object]:
    """The stage serves every target, so the first block that says anything decides."""
    translations = []
    for each in found:
        try:
            if options := _translated(each, note):
                translations.append((each.path, options))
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
    for theirs in (each for each in _OURS if each in block.keys):
        *sections, key = _OURS[theirs].split(".")
        section = options
        for name in sections:
            section = section.setdefault(name, {})
        section[key] = block.keys[theirs]
    for key in sorted(block.keys.keys() - {*_OURS, "provider", "cacheDir"}):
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
    return {**{key: value for key, value in llm.items() if key not in ("base_url", "prices")}, **_PROVIDERS[name]}


def _flat(keys: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in keys.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value


# The answers in a `.stryker-llm-cache`, which are paid for, copied into mutation-proposals/.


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
    """A line for each cache. The cache itself stays as it is."""
    targets = discovery.find(tree, lambda _: None)
    blocks = plugin_configs(tree, targets, lambda _: None)
    named = {each.target.project: str(each.keys.get("cacheDir", _FOLDER)) for each in blocks}
    for project in dict.fromkeys(each.project for each in targets):
        folder = joined(project, named.get(project, _FOLDER))
        outcomes = Counter(_import(tree, project, path) for path in sorted((tree.root / folder).glob("*.json")))
        new = outcomes.pop(_IMPORTED, 0)
        left = ", ".join(f"{number} {why}" for why, number in sorted(outcomes.items()))
        if new or left:
            yield f"Imported {counted(new, 'answer')} from {folder} into {store.FOLDER}/{left and '; left out: '}{left}"


def _import(tree: Tree, project: str, path: Path) -> str:
    if not (cached := read_record(path, _Cached)):
        return "damaged"
    if not cached.meta.file_name:
        return "without a file name (the plug-in's migrate-cache-fingerprint script adds it)"
    if not (file := _file_named(tree, project, cached.meta.file_name)):
        return "whose file is gone"
    proposals = tuple(
        store.Proposal(each.original, each.replacement, each.rationale) for each in cached.value.candidates
    )
    entry = store.Entry("", cached.model, "", file, cached.meta.function_name, proposals)
    return _IMPORTED if store.save(tree.root, entry) else _PRESENT


def _file_named(tree: Tree, project: str, absolute: str) -> str | None:
    """The path is that of whichever machine paid. Its longest end that names a file of the project wins."""
    parts = absolute.replace("\\", "/").split("/")
    ends = (joined(project, "/".join(parts[start:])) for start in range(len(parts)) if parts[start])
    return next((each for each in ends if each in tree.files), None)
