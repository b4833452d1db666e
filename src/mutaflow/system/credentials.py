"""The variables that hold the keys of providers and the tokens of CI services. No build or test gets them."""

import os
from collections.abc import Iterable

ANTHROPIC_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
CLAUDE_KEYS = (*ANTHROPIC_KEYS, "CLAUDE_CODE_OAUTH_TOKEN")
PROVIDER_KEYS = (
    *CLAUDE_KEYS,
    "AWS_BEARER_TOKEN_BEDROCK",
    "AZURE_OPENAI_API_KEY",
    "GEMINI_API_KEY",
    "MUTAFLOW_LLM_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
)
CI_TOKENS = (
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "ACTIONS_RUNTIME_TOKEN",
    "AZURE_DEVOPS_EXT_PAT",
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "SYSTEM_ACCESSTOKEN",
)
WITHHELD = (*PROVIDER_KEYS, *CI_TOKENS)
_SHORTEST_KEY = 8
"""Local servers take a stand-in such as "x" or "none", which is no secret and occurs in any text."""


def public_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in WITHHELD}


def held(names: Iterable[str]) -> dict[str, str]:
    """Those of the variables that are set, without the line break that pasting leaves."""
    return {name: value for name in names if (value := os.environ.get(name, "").strip())}


def occur_in(text: str) -> bool:
    return any(len(value) >= _SHORTEST_KEY and value in text for value in held(WITHHELD).values())
