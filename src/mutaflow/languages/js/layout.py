"""Which of the tree's files make a target."""

import posixpath
import re
from collections.abc import Iterable

from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.copies import built_files
from mutaflow.languages.js.installed import installed_for, tools_of
from mutaflow.languages.js.packages import LOCK_FILES, Packages, folders_above, inside
from mutaflow.languages.js.sources import MARKUP, SCRIPTS, left_out, sources_of
from mutaflow.languages.protocol import Layout
from mutaflow.model.config import Target
from mutaflow.system.files import digest_of
from mutaflow.system.run import BASELINE, Run
from mutaflow.system.tree import Tree

_SETTINGS = re.compile(
    r"package\.json|pnpm-workspace\.yaml|[tj]sconfig.*\.json|\.?stryker.*|\.(npm|yarn|babel|swc|mocha|nvm)rc.*"
    r"|\.node-version|(vite|vitest|jest|babel)\.(.*\.)?(config|workspace|projects)\..*"
)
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
_QUOTED = re.compile(rb"""(?<=["'`])[\w@.][\w@./ -]*(?=["'`*$])""")


def layout_of(run: Run, target: Target) -> Layout:
    return run.once(("js layout", target.name), lambda: _layout(run, target))


def _layout(run: Run, target: Target) -> Layout:
    tree, installed, config = run.tree, installed_for(run, target), config_of(run, target)
    packages, sources = installed.packages, sources_of(tree, target, config)
    outer = set(folders_above(tree, target.project))
    tops = outer.union(each.folder for each in packages.all)
    files = _reached(tree, packages, {path for path in tree.files if _is_setting(path, outer)})
    # A test that loads a built copy is refused, so a rebuild changes no verdict.
    files -= {*left_out(tree, target, config), *built_files(tree, packages, sources)}
    files = {path for path in files if path in sources or not _is_unread(path, tops)}
    settings = {path for path in files if _is_setting(path, tops)}
    code = {path for path in files if path.endswith(SCRIPTS) and "dist" not in path.split("/")}.union(sources)
    # Markup is not split into declarations, and a range takes in other mutants when lines shift.
    opaque = {path for path, ranges in sources.items() if ranges or path.endswith(MARKUP)}
    tools = tools_of(tree, installed) | {"runner": config.runner, "options": digest_of(config.options)}
    data = (files - code - settings) | opaque
    return Layout(tuple(sources), tuple(sorted(code)), tuple(sorted(settings)), tuple(sorted(data)), tools)


def _is_setting(path: str, tops: set[str]) -> bool:
    folder, name = posixpath.split(path)
    return bool(name in LOCK_FILES or _SETTINGS.fullmatch(name)) and (folder or ".") in tops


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


def _reached(tree: Tree, packages: Packages, above: set[str]) -> set[str]:
    """The project's files, and those outside it that any quoted word in them could mean."""
    found = {*tree.under(packages.project.folder), *above}
    # A manifest above the project names every member of the workspace, used or not.
    pending = [path for path in found if path not in above or path.endswith(SCRIPTS)]
    outer = {packages.project.folder, *folders_above(tree, packages.project.folder)}
    seen = set()
    while pending and len(found) < len(tree.files):
        path = pending.pop()
        for place in _places(tree, packages, path):
            if place not in seen and place not in outer and not place.startswith(f"{packages.project.folder}/"):
                seen.add(place)
                new = set(_files_at(tree, place)) - found
                found |= new
                pending += new
    return found


def _places(tree: Tree, packages: Packages, path: str) -> Iterable[str]:
    """A search for quoted words finds every import without a parser, and what it finds besides does no harm."""
    if not (path.endswith(SCRIPTS + MARKUP) or _SETTINGS.fullmatch(posixpath.basename(path))):
        return
    for word in {each.decode() for each in _QUOTED.findall(tree.read(path))}:
        name = "/".join(word.split("/")[: 2 if word.startswith("@") else 1])
        if name in packages.local:
            yield packages.local[name].folder
        elif word.startswith(("./", "../")):
            place = inside((tree.root / path).parent.as_posix(), word)
            yield posixpath.relpath(place, tree.root.as_posix())


def _files_at(tree: Tree, place: str) -> list[str]:
    stem = posixpath.splitext(place)[0] if place.endswith(SCRIPTS) else place
    named = [place, *(stem + suffix for suffix in (*SCRIPTS, ".json"))]
    return [
        *(path for path in named if path in tree.files),
        *(tree.under(place) if (tree.root / place).is_dir() else ()),
    ]
