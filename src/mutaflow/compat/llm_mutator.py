"""The `llmMutator` block of @hughescr/stryker-llm-mutator (1.3.0), as the `with:` of the extras stage."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mutaflow.extras.options import options_of
from mutaflow.languages.documents import mapping
from mutaflow.languages.js import config
from mutaflow.languages.js.config import read_js_config
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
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
class Block:
    target: Target
    path: str
    keys: Mapping[str, object]
    """Flat, with dots."""


def blocks(tree: Tree, targets: Sequence[Target], note: Callable[[str], None]) -> Iterator[Block]:
    for target in targets:
        path = config.config_file(tree, target)
        if path and any(word.encode() in tree.read(path) for word in (KEY, config.LLM_MUTATOR)):
            try:
                options = read_js_config(tree, path)
                yield Block(target, path, dict(_flat(mapping(options.get(KEY) or {}, f'{path}: "{KEY}"'))))
            except UsageError as error:
                note(_untranslated(error))


def extras_options(found: Sequence[Block], note: Callable[[str], None]) -> Mapping[str, object]:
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


def _translated(block: Block, note: Callable[[str], None]) -> Mapping[str, object]:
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


def _with_provider(llm: Mapping[str, object], block: Block) -> Mapping[str, object]:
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
