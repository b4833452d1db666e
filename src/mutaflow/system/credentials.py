"""Credentials: the variables with providers' keys and CI tokens, which no build or test gets."""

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
DASHBOARD_KEY = "STRYKER_DASHBOARD_API_KEY"
CI_TOKENS = (
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "ACTIONS_RUNTIME_TOKEN",
    "AZURE_DEVOPS_EXT_PAT",
    "CI_DEPENDENCY_PROXY_PASSWORD",
    "CI_DEPLOY_PASSWORD",
    "CI_JOB_TOKEN",
    "CI_REGISTRY_PASSWORD",
    "CI_REPOSITORY_URL",  # GitLab puts the job's token into it
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GITLAB_TOKEN",
    "SONAR_TOKEN",
    DASHBOARD_KEY,
    "SYSTEM_ACCESSTOKEN",
)
WITHHELD = (*PROVIDER_KEYS, *CI_TOKENS)
_SHORTEST_KEY = 8
"""The length of the shortest real key. Local servers take a dummy, such as "x" or "none"."""


def public_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in WITHHELD}


def held(names: Iterable[str]) -> dict[str, str]:
    """The values of these variables, where set, without the line break that pasting leaves."""
    return {name: value for name in names if (value := os.environ.get(name, "").strip())}


def occur_in(text: str) -> bool:
    return any(len(value) >= _SHORTEST_KEY and value in text for value in held(WITHHELD).values())
