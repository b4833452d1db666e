"""Stryker's `mutate` patterns: reading the user's, and writing ours."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

from mutaflow.languages.dotnet.options import Options
from mutaflow.model.config import Target
from mutaflow.model.text import Span
from mutaflow.system import globs

WHOLE = Span(0, 2**31 - 1)
NOTHING = "**/*{0..1}"
"""Selects no mutant, and keeps every file in the report."""


@dataclass(frozen=True)
class Pattern:
    glob: str
    excludes: bool
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class Scope:
    """What the user's own patterns leave in play."""

    project: str
    patterns: tuple[Pattern, ...]

    def spans(self, file: str, *, excluded: bool) -> list[Span]:
        patterns = [pattern for pattern in self.patterns if pattern.excludes == excluded]
        if not patterns and not excluded:
            return [WHOLE]
        return [span for each in patterns if self._matches(each.glob, file) for span in each.spans]

    def has(self, file: str) -> bool:
        return bool(self.spans(file, excluded=False)) and WHOLE not in self.spans(file, excluded=True)

    def selects(self, file: str, span: Span) -> bool:
        return holds(self.spans(file, excluded=False), span) and not holds(self.spans(file, excluded=True), span)

    def cuts(self, file: str) -> bool:
        """Whether only a part of the file is in play."""
        return WHOLE not in self.spans(file, excluded=False) or bool(self.spans(file, excluded=True))

    def _matches(self, glob: str, file: str) -> bool:
        """Stryker tries the absolute path too, so `**/Lib/*.cs` may name the project's own folder."""
        names = [_from_project(file, self.project), *([file] if glob.startswith("**/") else [])]
        return bool(globs.matching(names, [glob]))


def scope_of(target: Target, options: Options) -> Scope:
    return Scope(target.project, tuple(map(_parsed, cast(Sequence[str], options.get("mutate", ())))))


def sources_among(files: Iterable[str], target: Target, scope: Scope) -> list[str]:
    chosen = globs.chosen(files, target.mutate, target.exclude)
    return list(filter(scope.has, chosen)) if scope.patterns else chosen


def holds(spans: Iterable[Span], inner: Span) -> bool:
    return any(span.start <= inner.start and inner.end <= span.end for span in spans)


def _parsed(pattern: str) -> Pattern:
    glob = re.sub(r"(\{\d+\.\.\d+\})+$", "", pattern)
    spans = tuple(Span(int(start), int(end)) for start, end in re.findall(r"(\d+)\.\.(\d+)", pattern[len(glob) :]))
    return Pattern(glob.removeprefix("!").replace("\\", "/"), glob.startswith("!"), spans or (WHOLE,))


def _from_project(file: str, project: str) -> str:
    deep = "/_" * (file.count("../") + project.count("../") + 1)  # relpath must not climb out of the root
    return posixpath.relpath(f"{deep}/{file}", f"{deep}/{posixpath.dirname(project)}")
