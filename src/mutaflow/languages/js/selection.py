"""The `mutate`, `exclude` and `ignore_calls` that `init` writes for a JavaScript target.

A target takes its whole folder, so that tomorrow's code is gated wherever it is put. What is not the
product's is then taken out by globs, none of which may match a file of the product.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mutaflow.languages import logging_calls
from mutaflow.languages.js.projects import is_test
from mutaflow.languages.js.roles import CODE, PackageFiles, Role
from mutaflow.languages.paths import glob_in
from mutaflow.model.config import Explained, Target
from mutaflow.system import globs

_ALL_CODE = "**/*.{" + ",".join(suffix[1:] for suffix in CODE) + "}"
_USUAL = (
    (Role.TEST, "{}/**", ("test", "tests")),
    (Role.TEST, "**/{}/**", ("__mocks__",)),
    (Role.END_TO_END, "{}/**", ("e2e", "cypress")),
    (Role.STORY, "**/*.{}.*", ("stories",)),
    (Role.TOOL_CONFIG, "*.{}.*", ("config", "setup")),
    (Role.TOOL_CONFIG, "{}", (".*",)),
    (Role.TOOL_CONFIG, "{}/**", (".*",)),
    (Role.SCRIPT, "{}/**", ("scripts",)),
    (Role.GENERATED, "{}/**", ("dist", "coverage")),
)
"""The places in which such files usually appear. They are written even if they are empty today."""


def with_files(target: Target, packages: Sequence[PackageFiles], foreign: Sequence[str]) -> Target:
    """The target with globs for the product of these packages, outside the `foreign` folders."""
    product = [files.path(name) for files in packages for name in files.product]
    patterns = dict(_usual_patterns(target.project, product))
    for files in packages:
        signs = {files.path(name): sign for name, sign in files.signs.items()}
        left = {path: sign for path, sign in signs.items() if not is_test(path)}  # no target takes those
        while left := {path: left[path] for path in globs.chosen(left, (), list(patterns))}:
            path, sign = next(iter(left.items()))
            folder = target.project if sign.glob.startswith("**/") else files.folder
            glob = glob_in(folder, sign.glob)
            is_exact = globs.matching([path], [glob]) and not globs.matching(product, [glob])
            patterns[glob if is_exact else path] = sign.role

    def of(role: Role, mark: str = "") -> list[Explained]:
        return [Explained.by(mark + glob, role.value) for glob in patterns if patterns[glob] is role]

    others = (Explained.by(f"!{glob_in(folder, '**')}", "other projects") for folder in foreign)
    return replace(
        target,
        mutate=(glob_in(target.project, _ALL_CODE), *of(Role.TEST, "!"), *others),
        exclude=tuple(pattern for role in Role if role is not Role.TEST for pattern in of(role)),
    )


def with_exclusions_alone(target: Target, packages: Sequence[PackageFiles]) -> Target:
    """The target of a config that says what to mutate, less what its globs take in by accident."""
    reasons = (Role.STORY.value, Role.MIGRATION.value)
    patterns = with_files(target, packages, ()).exclude
    kept = (pattern for pattern in patterns if isinstance(pattern, Explained) and pattern.reason in reasons)
    return replace(target, exclude=tuple(kept))


def with_logging_calls(target: Target, packages: Sequence[PackageFiles]) -> Target:
    """The target with its logging calls ignored. What a command prints is its work, and no log."""
    texts = (files.texts[name] for files in packages for name in files.product)
    console = () if any(files.package.is_a_command for files in packages) else ("console.*",)
    calls = [*console, *logging_calls.calls_of_loggers(texts)]
    return replace(target, ignore_calls=logging_calls.to_ignore(target.name, calls))


def _usual_patterns(folder: str, product: Sequence[str]) -> Iterator[tuple[str, Role]]:
    for role, shape, words in _USUAL:
        free = [word for word in words if not globs.matching(product, [glob_in(folder, shape.format(word))])]
        if free:
            choice = "{" + ",".join(free) + "}" if free[1:] else free[0]
            yield glob_in(folder, shape.format(choice)), role
