"""Which of the tree's files make up a target: its sources, other code, settings and data.

The sources are the files that Stryker would mutate, by the same rules for `mutate` and
`ignorePatterns`. references.py finds what else the project can reach.
"""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from mutaflow.languages.js.build import installation_for, packages_hash
from mutaflow.languages.js.built_copies import built_files
from mutaflow.languages.js.config import Config, config_of
from mutaflow.languages.js.frameworks import FRAMEWORKS
from mutaflow.languages.js.projects import MARKUP, SCRIPTS, Packages, is_test, parent_folders, parsed_value
from mutaflow.languages.js.references import is_setting, reachable_files
from mutaflow.languages.js.tools import node_version
from mutaflow.languages.paths import joined
from mutaflow.languages.protocol import Layout
from mutaflow.model.config import Target
from mutaflow.model.program import closure
from mutaflow.model.text import Location
from mutaflow.syntax.limits import LARGEST_SOURCE
from mutaflow.system import globs
from mutaflow.system.files import digest, digest_of
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import Tree

Sources = dict[str, tuple[str, ...]]
"""The files to mutate. Each has Stryker's `:from-to` ranges, or none if all of it is meant."""

_WITH_RANGE = re.compile(r"(.*?)(:\d+(?::\d+)?-\d+(?::\d+)?)")
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")
_STRING_OR_LAYOUT = re.compile(rb"""((["'`])(?:\\.|(?!\2).)*\2)|//[^\n]*|/\*.*?\*/|\s+""", re.DOTALL)
_LARGEST_OTHER_SCRIPT = 200_000
"""The most bytes of a script that is parsed though it is no source or test. It may be a bundle."""
_PROPOSALS = "mutation-proposals/"
ALL_PACKAGES = "the installed packages"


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
    code = {path for path in files if _is_worth_parsing(tree, path)}.union(sources)
    settings = _settings(tree, packages, [path for path in files if is_setting(path, tops)])

    # A range takes in other mutants when lines shift.
    by_effect = {path for path, ranges in sources.items() if ranges or path.endswith(MARKUP)}
    words = {posixpath.basename(word) for line in script_lines(packages) for word in re.split("[ =]", line)}
    for path in files - code:
        name = posixpath.basename(path)
        if is_setting(path, tops) or name in words or name.startswith(".env"):
            by_effect.add(path)
    build_inputs = {path: tree.hash(path) for path in sorted(by_effect)}

    # Text for people counts only once it is seen to be read, even on a runner that records nothing.
    data = (path for path in files - code - by_effect if not path.endswith(".md") and not path.startswith(_PROPOSALS))
    return Layout(
        sources=tuple(sources),
        code=tuple(sorted(code)),
        settings=settings,
        data=tuple(sorted(data)),
        tools={
            "node": node_version(tree),
            "stryker": installation.stryker_version,
            "runner": config.runner,
            "options": digest_of(config.effective_options),
        },
        build_inputs=build_inputs | {ALL_PACKAGES: packages_hash(installation)},
        variables=config.variables,
    )


def _is_worth_parsing(tree: Tree, path: str) -> bool:
    """Whether a file is a script that people wrote. Any other counts as a whole, once it is loaded."""
    if not path.endswith(SCRIPTS) or "dist" in path.split("/") or ".min." in path:
        return False
    return tree.size(path) <= (LARGEST_SOURCE if is_test(path) else _LARGEST_OTHER_SCRIPT)


def _settings(tree: Tree, packages: Packages, config_files: Iterable[str]) -> dict[str, str]:
    """The hashes of the test script and of the frameworks' configs, which decide how tests are run."""
    manifest = packages.project.manifest
    keys = parsed_value(tree, manifest)
    inline = [keys.get(name) for name in FRAMEWORKS] if isinstance(keys, dict) else []
    settings = {manifest: digest_of([script_lines(packages), inline])}
    for path in sorted(config_files):
        if any(re.fullmatch(row.settings_files, posixpath.basename(path)) for row in FRAMEWORKS.values()):
            is_a_script = path.endswith(SCRIPTS)
            tokens = is_a_script and digest(_STRING_OR_LAYOUT.sub(rb"\1", tree.read(path)))
            settings[path] = tokens or digest_of(parsed_value(tree, path))
    return settings


def script_lines(packages: Packages) -> list[str]:
    """The `test` script, and the scripts that it names, with those that run before and after each."""
    scripts = packages.project.scripts

    def named_by(name: str) -> list[str]:
        words = [f"pre{name}", f"post{name}", *re.findall(r"[\w:*.-]+", scripts.get(name, ""))]
        return [other for other in scripts if any(fnmatchcase(other, word) for word in words if word.strip("*."))]

    return [scripts[name] for name in sorted(closure(["test"], named_by)) if name in scripts]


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
