"""Which of the tree's files make a target."""

import re

from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.copies import built_files
from mutaflow.languages.js.installed import installed_for, tools_of
from mutaflow.languages.js.packages import folders_above
from mutaflow.languages.js.reached import is_setting, reached, worth_parsing
from mutaflow.languages.js.sources import MARKUP, SCRIPTS, left_out, sources_of
from mutaflow.languages.protocol import Layout
from mutaflow.model.config import Target
from mutaflow.system.files import digest_of
from mutaflow.system.run import BASELINE, Run, until_refresh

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
