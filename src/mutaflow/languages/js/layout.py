"""Which of the tree's files make up a target: its sources, other code, settings and data.

The sources are the files that Stryker would mutate, by the same rules for `mutate` and
`ignorePatterns`. references.py finds what else the project can reach.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from mutaflow.languages.js.build import installation_for, tool_versions
from mutaflow.languages.js.built_copies import built_files
from mutaflow.languages.js.config import Config, config_of
from mutaflow.languages.js.projects import MARKUP, SCRIPTS, is_test, parent_folders
from mutaflow.languages.js.references import is_setting, reachable_files, worth_parsing
from mutaflow.languages.paths import joined
from mutaflow.languages.protocol import Layout
from mutaflow.model.config import Target
from mutaflow.model.text import Location
from mutaflow.system import globs
from mutaflow.system.files import digest_of
from mutaflow.system.run import BASELINE, Run, until_refresh
from mutaflow.system.tree import Tree

Sources = dict[str, tuple[str, ...]]
"""The files to mutate. Each has Stryker's `:from-to` ranges, or none if all of it is meant."""

_WITH_RANGE = re.compile(r"(.*?)(:\d+(?::\d+)?-\d+(?::\d+)?)")
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")
_UNREAD_FILES = re.compile(
    r".*\.(md|rst|adoc|txt)|licen[cs]e|notice|authors|readme|changelog"
    r"|\.(git|editor|prettier).*|azure-pipelines.*"
    r"|\.(es|style|commit)lintrc.*|(eslint|stylelint|commitlint|prettier|lint-staged)\.config\..*"
    rf"|pipeline\.yaml|dodo\.py|\.doit\.db.*|.*\.tsbuildinfo|{re.escape(BASELINE)}",
    re.IGNORECASE,
)
_UNREAD_FOLDERS = (
    ".github/",
    ".vscode/",
    ".husky/",
    ".changeset/",
    "coverage/",
    "mutation-proposals/",
    "reports/mutation/",
    "reports/stryker",
)
_DOCS = (".md", ".mdx", ".rst", ".adoc", ".txt", ".png", ".jpg", ".gif", ".svg")
_TEST_FOLDER = re.compile("test|spec|fixture", re.IGNORECASE)


@until_refresh
def layout_of(run: Run, target: Target) -> Layout:
    tree = run.tree
    installation = installation_for(run, target)
    config = config_of(run, target)
    packages = installation.packages
    sources = sources_of(tree, target, config)
    tops = {*parent_folders(tree, target.project), *(package.folder for package in packages.all)}

    files = set(reachable_files(run, packages))
    files.difference_update(ignored_by_config(tree, target, config))
    # A test that loads a built copy is an integrity error, so a rebuild changes no verdict.
    files.difference_update(built_files(tree, packages, sources))
    files = {path for path in files if path in sources or not _is_unread(path, tops)}

    settings = {path for path in files if is_setting(path, tops)}
    scripts = {path for path in files if path.endswith(SCRIPTS) and "dist" not in path.split("/")}
    code = worth_parsing(tree, scripts, {*sources, *settings}).union(sources)
    # Markup is not split into declarations, and a range takes in other mutants when lines shift.
    opaque = {path for path, ranges in sources.items() if ranges or path.endswith(MARKUP)}
    data = (files - code - settings) | opaque

    tools = tool_versions(tree, installation)
    tools |= {"runner": config.runner, "options": digest_of(config.options)}
    return Layout(
        sources=tuple(sources),
        code=tuple(sorted(code)),
        settings=tuple(sorted(settings)),
        data=tuple(sorted(data)),
        tools=tools,
    )


def _is_unread(path: str, tops: Collection[str]) -> bool:
    """Whether a file is a doc, a report or a linter's config, which no test reads.

    That holds only at the top of a package. Further down, a Markdown file may be a fixture.
    """
    parts = path.split("/")
    if parts[-1].lower() in ("readme.md", "changelog.md") and not _TEST_FOLDER.search(path):
        return True
    for depth in range(len(parts)):
        folder = "/".join(parts[:depth]) or "."
        if folder in tops and _is_unread_at_the_top("/".join(parts[depth:])):
            return True
    return False


def _is_unread_at_the_top(path: str) -> bool:
    if "/" not in path:
        return bool(_UNREAD_FILES.fullmatch(path))
    is_doc = path.startswith(("docs/", "doc/")) and path.endswith(_DOCS)
    return is_doc or path.startswith(_UNREAD_FOLDERS)


# Stryker's `mutate` and `ignorePatterns`


def project_files(tree: Tree, target: Target) -> dict[str, str]:
    """The tree's path for each file of the project, by the path that Stryker's globs see."""
    folder = posixpath.normpath(target.project)
    paths = tree.under(folder)
    if folder == ".":
        return {path: path for path in paths}
    if set(folder.split("/")) != {".."}:
        return {path.removeprefix(f"{folder}/"): path for path in paths}
    # The project lies above pipeline.yaml, so its files' paths do not all start with its folder.
    base = (tree.root / folder).as_posix()
    return {posixpath.relpath((tree.root / path).as_posix(), base): path for path in paths}


def ignored_by_config(tree: Tree, target: Target, config: Config) -> list[str]:
    """The files that `ignorePatterns` keeps out of Stryker's sandbox, and so out of ours.

    A pattern matches the name or the path of a file, or of a folder above it.
    """
    files = project_files(tree, target)
    ignored: set[str] = set()
    for pattern in config.strings("ignorePatterns"):
        glob = pattern.removeprefix("!").removeprefix("./").rstrip("/")
        glob = glob.lstrip("/") if "/" in glob else f"**/{glob}"
        matched = _matching(files, [glob, f"{glob}/**"], as_ignore_patterns=True)
        if pattern.startswith("!"):
            ignored.difference_update(matched)
        else:
            ignored.update(matched)
    return sorted(files[name] for name in ignored)


def sources_of(tree: Tree, target: Target, config: Config) -> Sources:
    """The files to mutate, by the config's `mutate` and then the target's own globs."""
    left_out = {*ignored_by_config(tree, target, config), *tree.git_ignored}
    files = {
        name: path
        for name, path in project_files(tree, target).items()
        if _can_be_mutated(path) and path not in left_out
    }
    patterns = config.strings("mutate")
    if any(not pattern.startswith("!") for pattern in target.mutate):
        # The target says what to mutate, so only the config's exclusions still count.
        start = [name for name in files if not is_test(name)]
        patterns = [pattern for pattern in patterns if pattern.startswith("!")]
    elif "mutate" in config.options:
        start = []
    else:
        start = [name for name in files if _is_mutated_by_default(name)]
    selected = {files[name]: ranges for name, ranges in _selected(files, start, patterns).items()}
    chosen = globs.chosen(sorted(selected), target.mutate, target.exclude)
    return {path: selected[path] for path in chosen}


def mutate_option(
    root: str,
    chosen: Mapping[str, Sequence[str]],
    others: Iterable[str],
) -> list[str]:
    """The value of `mutate` that selects the `chosen` files and ranges, and none of the `others`.

    Stryker matches each pattern against each file, so a folder gets one pattern where it can.
    """

    def kind(path: str) -> tuple[str, str]:
        return posixpath.dirname(path), posixpath.splitext(path)[1]

    kinds_named_singly = set(map(kind, others))
    for path, ranges in chosen.items():
        if ranges or posixpath.basename(path).startswith("."):
            kinds_named_singly.add(kind(path))
    patterns = []
    for path, ranges in chosen.items():
        folder, suffix = kind(path)
        if (folder, suffix) in kinds_named_singly:
            file = _escaped(joined(root, path))
            patterns += [file + written for written in ranges] or [file]
        else:
            patterns.append(f"{_escaped(joined(root, folder))}/*{suffix}")
    return list(dict.fromkeys(patterns))


def in_range(written: str, location: Location) -> bool:
    """Whether a location lies in a range `:line[:column]-line[:column]`. Its columns start at 0."""
    start, end = written.removeprefix(":").split("-")
    first_line, _, first_column = start.partition(":")
    last_line, _, last_column = end.partition(":")
    if location.start < (int(first_line), int(first_column or 0) + 1):
        return False
    if last_column:
        return location.end <= (int(last_line), int(last_column) + 1)
    return location.end.line <= int(last_line)


def _can_be_mutated(path: str) -> bool:
    return path.endswith(SCRIPTS + MARKUP) and not path.endswith(_DECLARATIONS)


def _is_mutated_by_default(name: str) -> bool:
    return name.startswith(("src/", "lib/")) and not is_test(name) and "/." not in name


def _escaped(path: str) -> str:
    """A glob for a path. Stryker turns a backslash into a slash, and expands braces in brackets."""
    bracketed = re.sub(r"[\[*?()]", r"[\g<0>]", path)
    return re.sub("[{}]", "?", bracketed)


def _selected(files: Iterable[str], start: Iterable[str], patterns: Sequence[str]) -> Sources:
    """Applies the patterns of `mutate` in order. Ranges add up, unless a whole file is selected."""
    selected: Sources = dict.fromkeys(start, ())
    for pattern in patterns:
        ranged = _WITH_RANGE.fullmatch(pattern)
        glob = (ranged[1] if ranged else pattern).removeprefix("!")
        for name in _matching(files, [posixpath.normpath(glob)]):
            if pattern.startswith("!"):
                selected.pop(name, None)
            elif ranged and selected.get(name) != ():
                selected[name] = (*selected.get(name, ()), ranged[2])
            else:
                selected[name] = ()
    return selected


def _matching(
    paths: Iterable[str],
    patterns: Sequence[str],
    *,
    as_ignore_patterns: bool = False,
) -> list[str]:
    """The paths that match, in the glob dialect of Stryker."""
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX
    if as_ignore_patterns:
        flags |= glob.DOTGLOB | glob.IGNORECASE
    matcher = glob.compile(patterns, flags=flags)
    return [path for path in paths if matcher.match(path)]
