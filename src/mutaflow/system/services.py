"""The CI service that runs us, and the commands that it takes.

They are printed through `console.command` alone.
"""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from mutaflow.model.text import Position
from mutaflow.system import console
from mutaflow.system.printable import one_line

Level = Literal["warning", "error"]


@dataclass(frozen=True)
class Place:
    file: str
    """Relative to the top of the repository."""
    start: Position
    title: str


class Service(Protocol):
    BUILD: str
    """The variable that tells one run of a pipeline from another."""
    REF: str
    COMMIT: str
    TARGET: str
    """The variable with the branch that a pull request is to be merged into."""

    def open_group(self, title: str) -> None: ...
    def close_group(self) -> None: ...
    def set_progress(self, percent: int, text: str) -> None: ...
    def annotate(self, level: Level, text: str, place: Place | None = None) -> None: ...
    def set_output(self, name: str, value: str) -> None: ...
    def matrix(self, count: int) -> object: ...
    def add_summary(self, markdown: Path) -> None: ...
    def add_report(self, html: Path) -> None: ...


class AzurePipelines:
    BUILD, REF, COMMIT = "BUILD_BUILDID", "BUILD_SOURCEBRANCH", "BUILD_SOURCEVERSION"
    TARGET = "SYSTEM_PULLREQUEST_TARGETBRANCH"
    _TEXT = str.maketrans({"%": "%AZP25", "\n": "%0A"})
    _PROPERTY = _TEXT | str.maketrans({"]": "%5D", ";": "%3B"})

    def open_group(self, title: str) -> None:
        console.command("##[group]{}", (title, self._TEXT))

    def close_group(self) -> None:
        console.command("##[endgroup]")

    def set_progress(self, percent: int, text: str) -> None:
        self._issue("task.setprogress", {"value": percent}, text)

    def annotate(self, level: Level, text: str, place: Place | None = None) -> None:
        properties: dict[str, object] = {"type": level}
        if place:
            line, column = place.start
            properties |= {"sourcepath": place.file, "linenumber": line, "columnnumber": column}
            text = f"{place.title}: {text}"
        self._issue("task.logissue", properties, text)

    def set_output(self, name: str, value: str) -> None:
        self._issue("task.setvariable", {"variable": name, "isOutput": "true"}, value)

    def matrix(self, count: int) -> object:
        return {f"part_{part}": {"MUTAFLOW_PART": str(part)} for part in range(1, count + 1)}

    def add_summary(self, markdown: Path) -> None:
        console.command("##vso[task.uploadsummary]{}", (str(markdown), self._TEXT))

    def add_report(self, html: Path) -> None:
        properties = {"type": "stryker-mutator.mutation-report", "name": html.name}
        self._issue("task.addattachment", properties, html)

    def _issue(self, name: str, properties: Mapping[str, object], text: object) -> None:
        form = "".join(f"{key}={{}};" for key in properties)
        values = [(str(value), self._PROPERTY) for value in properties.values()]
        console.command(f"##vso[{name} {form}]{{}}", *values, (str(text), self._TEXT))


class GitHubActions:
    BUILD, REF, COMMIT, TARGET = "GITHUB_RUN_ID", "GITHUB_REF", "GITHUB_SHA", "GITHUB_BASE_REF"
    _TEXT = str.maketrans({"%": "%25", "\n": "%0A"})
    _PROPERTY = _TEXT | str.maketrans({":": "%3A", ",": "%2C"})

    def open_group(self, title: str) -> None:
        console.command("::group::{}", (title, self._TEXT))

    def close_group(self) -> None:
        console.command("::endgroup::")

    def set_progress(self, percent: int, text: str) -> None:
        """It has no such display: the status lines in the log are all."""

    def annotate(self, level: Level, text: str, place: Place | None = None) -> None:
        where = (place.file, *place.start, place.title) if place else ()
        form = "file={},line={},col={},title={}" if place else "title=mutaflow"
        values = [(str(value), self._PROPERTY) for value in where]
        console.command(f"::{level} {form}::{{}}", *values, (text, self._TEXT))

    def set_output(self, name: str, value: str) -> None:
        """A line break in the value would start another output."""
        _append("GITHUB_OUTPUT", f"{name}={one_line(value)}\n")

    def matrix(self, count: int) -> object:
        return {"part": list(range(1, count + 1))}

    def add_summary(self, markdown: Path) -> None:
        _append("GITHUB_STEP_SUMMARY", markdown.read_text(encoding="utf-8"))

    def add_report(self, html: Path) -> None:
        """It has no tabs: the report is an artifact."""


class GitLabCi:
    """It takes no commands but those for sections. All else reaches it as a job's artifacts."""

    BUILD, REF, COMMIT = "CI_PIPELINE_ID", "CI_COMMIT_REF_NAME", "CI_COMMIT_SHA"

    def __init__(self) -> None:
        merged_into = "CI_MERGE_REQUEST_TARGET_BRANCH_SHA"  # it is set only for a run on the merged result
        self.TARGET = merged_into if os.environ.get(merged_into) else "CI_MERGE_REQUEST_DIFF_BASE_SHA"
        self._section = f"mutaflow_{time.monotonic_ns()}"

    def open_group(self, title: str) -> None:
        marker = f"section_start:{int(time.time())}:{self._section}[collapsed=true]"
        console.command(f"\x1b[0K{marker}\r\x1b[0K{{}}", (one_line(title), {}))

    def close_group(self) -> None:
        console.command(f"\x1b[0Ksection_end:{int(time.time())}:{self._section}\r\x1b[0K")

    def set_progress(self, percent: int, text: str) -> None:
        """It has no such display: the status lines in the log are all."""

    def annotate(self, level: Level, text: str, place: Place | None = None) -> None:
        """The log has the errors already, and the Code Quality report has the survivors."""
        if level == "warning" and not place:
            console.warn(text)

    def set_output(self, name: str, value: str) -> None:
        """A job has no outputs."""

    def matrix(self, count: int) -> object:
        return count

    def add_summary(self, markdown: Path) -> None:
        """The summary is an artifact."""

    def add_report(self, html: Path) -> None:
        """The report is an artifact."""


def current() -> Service | None:
    if os.environ.get("TF_BUILD", "").lower() == "true":
        return AzurePipelines()
    if os.environ.get("GITHUB_ACTIONS", "").lower() == "true":
        return GitHubActions()
    if os.environ.get("GITLAB_CI", "").lower() == "true":
        return GitLabCi()
    return None


def listening() -> Service | None:
    """For what nobody asked to have printed, which stays out of JSON logs."""
    return None if console.prints_json() else current()


@contextmanager
def group(title: str) -> Iterator[None]:
    """Folds what is printed meanwhile. Groups do not nest, so only one may be open at a time."""
    with ExitStack() as stack:
        if service := listening():
            service.open_group(title)
            stack.callback(service.close_group)
        yield


def show_file(text: str) -> None:
    """Prints a file that the user may save.

    It keeps its CI commands, unless a service would obey them.
    """
    if console.prints_json() or current():
        console.show(text)
    else:
        console.show_verbatim(text)


def build() -> str:
    """Empty outside a CI service."""
    return os.environ.get(service.BUILD, "") if (service := current()) else ""


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8", newline="\n") as file:
            file.write(text)
