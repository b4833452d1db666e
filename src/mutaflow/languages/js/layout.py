"""Which of the tree's files make a target."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence

from mutaflow.languages.js.build import installed_for, tools_of
from mutaflow.languages.js.built_copies import built_files
from mutaflow.languages.js.config import Config, config_of
from mutaflow.languages.js.projects import MARKUP, SCRIPTS, folders_above, inside, is_test
from mutaflow.languages.js.references import is_setting, reached, worth_parsing
from mutaflow.languages.protocol import Layout
from mutaflow.model.config import Target
from mutaflow.model.text import Location
from mutaflow.system import globs
from mutaflow.system.files import digest_of
from mutaflow.system.run import BASELINE, Run, until_refresh
from mutaflow.system.tree import Tree

# Which files Stryker would mutate, and which it would leave out of its sandbox.


_RANGE = re.compile(r"(.*?)(:\d+(?::\d+)?-\d+(?::\d+)?)")


def project_files(tree: Tree, target: Target) -> dict[str, str]:
    """Each file of the project by its path from there, which is what Stryker's globs see."""
    folder = posixpath.normpath(target.project)
    if not set(folder.split("/")) <= {".", ".."}:
        return {path[len(folder) + 1 :]: path for path in tree.under(folder)}
    base = (tree.root / folder).as_posix()
    return {
        path if folder == "." else posixpath.relpath((tree.root / path).as_posix(), base): path
        for path in tree.under(folder)
    }


def left_out(tree: Tree, target: Target, config: Config) -> list[str]:
    """The files of `ignorePatterns`. A pattern matches a name or a path, of the file or of a folder above it."""
    files = project_files(tree, target)
    out: set[str] = set()
    for pattern in config.words("ignorePatterns"):
        glob = pattern.removeprefix("!").removeprefix("./").rstrip("/")
        glob = glob.lstrip("/") if "/" in glob else f"**/{glob}"
        found = _matching(files, [glob, f"{glob}/**"], ignoring=True)
        out = out.difference(found) if pattern.startswith("!") else out.union(found)
    return sorted(files[each] for each in out)


def sources_of(tree: Tree, target: Target, config: Config) -> dict[str, tuple[str, ...]]:
    """Each file to mutate, with Stryker's `:from-to` ranges if only those are meant."""
    out = {*left_out(tree, target, config), *tree.git_ignored}
    files = {
        own: path
        for own, path in project_files(tree, target).items()
        if path.endswith(SCRIPTS + MARKUP) and not path.endswith((".d.ts", ".d.mts", ".d.cts")) and path not in out
    }
    patterns = config.words("mutate")
    if any(not pattern.startswith("!") for pattern in target.mutate):
        start = [own for own in files if not is_test(own)]
        patterns = [pattern for pattern in patterns if pattern.startswith("!")]
    else:
        start = [] if "mutate" in config.options else [own for own in files if _by_default(own)]
    found = {files[own]: ranges for own, ranges in _selected(files, start, patterns).items()}
    return {path: found[path] for path in globs.chosen(sorted(found), target.mutate, target.exclude)}


def mutate_option(root: str, chosen: Mapping[str, Sequence[str]], others: Iterable[str]) -> list[str]:
    """Stryker matches each pattern against each file, so a folder's files are one pattern where they can be."""

    def kind(path: str) -> tuple[str, str]:
        return posixpath.dirname(path), posixpath.splitext(path)[1]

    special = (path for path, ranges in chosen.items() if ranges or posixpath.basename(path).startswith("."))
    mixed = {kind(path) for path in (*others, *special)}
    patterns = []
    for path, ranges in chosen.items():
        folder, suffix = kind(path)
        if (folder, suffix) in mixed:
            patterns += [_escaped(inside(root, path)) + each for each in ranges or [""]]
        else:
            patterns.append(f"{_escaped(inside(root, folder))}/*{suffix}")
    return list(dict.fromkeys(patterns))


def in_range(written: str, location: Location) -> bool:
    """`written` is `:line[:column]-line[:column]`, in which columns start at 0."""
    (line, *column), (last, *end) = (map(int, each.split(":")) for each in written[1:].split("-"))
    ends_within = location.end <= (last, end[0] + 1) if end else location.end.line <= last
    return location.start >= (line, sum(column) + 1) and ends_within


def _escaped(path: str) -> str:
    """Stryker turns a backslash into a slash, and expands braces even in brackets."""
    return re.sub("[{}]", "?", re.sub(r"[\[*?()]", r"[\g<0>]", path))


def _by_default(own: str) -> bool:
    return own.startswith(("src/", "lib/")) and not is_test(own) and "/." not in own


def _selected(files: Iterable[str], start: Iterable[str], patterns: Sequence[str]) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = dict.fromkeys(start, ())
    for pattern in patterns:
        ranged = _RANGE.fullmatch(pattern)
        glob = posixpath.normpath((ranged[1] if ranged else pattern).removeprefix("!"))
        for own in _matching(files, [glob]):
            if pattern.startswith("!"):
                found.pop(own, None)
            elif ranged and found.get(own) != ():
                found[own] = (*found.get(own, ()), ranged[2])
            else:
                found[own] = ()
    return found


def _matching(paths: Iterable[str], patterns: Sequence[str], *, ignoring: bool = False) -> list[str]:
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX
    matcher = glob.compile(patterns, flags=flags | (glob.DOTGLOB | glob.IGNORECASE if ignoring else 0))
    return [path for path in paths if matcher.match(path)]


_UNREAD_FILES = re.compile(
    r"(?i).*\.(md|rst|adoc|txt)|licen[cs]e|notice|authors|readme|changelog|\.(git|editor|prettier).*|azure-pipelines.*"
    r"|\.(es|style|commit)lintrc.*|(eslint|stylelint|commitlint|prettier|lint-staged)\.config\..*"
    rf"|pipeline\.yaml|dodo\.py|\.doit\.db.*|.*\.tsbuildinfo|{re.escape(BASELINE)}"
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
    tree, installed, config = run.tree, installed_for(run, target), config_of(run, target)
    packages, sources = installed.packages, sources_of(tree, target, config)
    outer = set(folders_above(tree, target.project))
    tops = outer.union(each.folder for each in packages.all)
    files = set(reached(run, packages))
    # A test that loads a built copy is refused, so a rebuild changes no verdict.
    files -= {*left_out(tree, target, config), *built_files(tree, packages, sources)}
    files = {path for path in files if path in sources or not _is_unread(path, tops)}
    settings = {path for path in files if is_setting(path, tops)}
    scripts = {path for path in files if path.endswith(SCRIPTS) and "dist" not in path.split("/")}
    code = worth_parsing(tree, scripts, {*sources, *settings}).union(sources)
    # Markup is not split into declarations, and a range takes in other mutants when lines shift.
    opaque = {path for path, ranges in sources.items() if ranges or path.endswith(MARKUP)}
    tools = tools_of(tree, installed) | {"runner": config.runner, "options": digest_of(config.options)}
    data = (files - code - settings) | opaque
    return Layout(tuple(sources), tuple(sorted(code)), tuple(sorted(settings)), tuple(sorted(data)), tools)


def _is_unread(path: str, tops: set[str]) -> bool:
    """Docs, reports and lint configs, at the top of a package. Further down, a Markdown file may be a fixture."""
    parts = path.split("/")
    if parts[-1].lower() in ("readme.md", "changelog.md") and not _TEST_FOLDER.search(path):
        return True
    for depth in range(len(parts)):
        if ("/".join(parts[:depth]) or ".") in tops:
            own = "/".join(parts[depth:])
            docs = own.startswith(("docs/", "doc/")) and own.endswith(_DOCS)
            if docs or own.startswith(_UNREAD_FOLDERS) or ("/" not in own and _UNREAD_FILES.fullmatch(own)):
                return True
    return False
