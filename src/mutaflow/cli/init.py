"""`mutaflow init`: finds the targets in this folder, and writes pipeline.yaml and dodo.py.

With `--ci`, it writes the files for a CI service too, and with `--editor` an editor's settings.
"""

import json
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mutaflow.compat import llm_mutator
from mutaflow.model.errors import UsageError
from mutaflow.onboarding import ci_files, editor_settings, first_files, overview
from mutaflow.onboarding.first_files import PipelineDraft, draft
from mutaflow.pipeline.load import FILE, Pipeline, from_text, load
from mutaflow.system.console import show
from mutaflow.system.files import rewrite
from mutaflow.system.run import BASELINE
from mutaflow.system.services import show_file
from mutaflow.system.tree import Tree


def configure(parser: ArgumentParser) -> None:
    only_print = "print pipeline.yaml, or the file of --ci or --editor; write nothing"
    parser.add_argument("--print", action="store_true", help=only_print)
    ci = "also write a stage, workflow or job for this CI service"
    parser.add_argument("--ci", choices=ci_files.SERVICES, help=ci)
    install = "with --ci: the source from which pip installs mutaflow there"
    parser.add_argument("--install", metavar="SOURCE", help=install)
    mode = "with --ci: gate the whole project, as by default, or only what has changed"
    parser.add_argument("--mode", choices=ci_files.MODES, help=mode)
    editor = "also write the settings for this editor"
    parser.add_argument("--editor", choices=editor_settings.EDITORS, help=editor)


def main(arguments: Namespace) -> None:
    root = Path.cwd()
    for flag in ("install", "mode"):
        if getattr(arguments, flag) is not None and not arguments.ci:
            remedy = "Add `--ci azure`, `--ci github` or `--ci gitlab`."
            raise UsageError(f"--{flag} means nothing without --ci", remedy)
    if arguments.print:
        show_file(_preview(root, arguments).rstrip())
        return
    is_an_addition = arguments.ci or arguments.editor
    if not (is_an_addition and os.path.lexists(root / FILE)):
        _start(root)
    if arguments.editor:
        _add_editor(load(root))
    if arguments.ci:
        _add_ci(_for_ci(load(root), arguments))
    if arguments.mode == "changed":
        show("\nNext: commit these files. `mutaflow changed --since main --gate` runs the same gate here.")
    elif not (is_an_addition and (root / BASELINE).exists()):
        show(f"\nNext: run `mutaflow baseline`, and commit {BASELINE} with these files.")
        show("It tries small bugs on a copy of your code, and records those that no test notices.")
        show("These are the survivors. From then on, `mutaflow verify` fails on any new one.")
        show("In a large codebase, `mutaflow estimate` first tells how long that would take.")


def _start(root: Path) -> None:
    if os.path.lexists(root / FILE):
        hint = "`mutaflow init --print` shows what a new one would hold."
        show(f"Kept pipeline.yaml, which exists. {hint}")
    else:
        tree = Tree(root, top=root)
        found = _find_targets(tree)
        for line in overview.lines(tree, found):
            show(line)
        _create(root / FILE, found.text)
    if os.path.lexists(root / "dodo.py"):
        show("Kept dodo.py, which exists. `mutaflow` does not need it.")
    else:
        _create(root / "dodo.py", first_files.dodo_py())
    for line in llm_mutator.import_caches(Tree(root, top=root)):
        show(line)


def _preview(root: Path, arguments: Namespace) -> str:
    if arguments.editor and not arguments.ci:
        targets = (load(root) if (root / FILE).exists() else _find_targets(Tree(root, top=root))).targets
        return json.dumps(editor_settings.settings_for(root, targets), indent=2)
    if arguments.ci and (root / FILE).exists():
        return _for_ci(load(root), arguments).files[0].text
    text = _find_targets(Tree(root, top=root)).text
    return _for_ci(from_text(root, text), arguments).files[0].text if arguments.ci else text


def _for_ci(pipeline: Pipeline, arguments: Namespace) -> ci_files.CiSetup:
    stages = {stage.uses: stage.name for stage in reversed(list(pipeline.stages.values()))}
    install, mode = arguments.install, arguments.mode or "full"
    return ci_files.setup(arguments.ci, pipeline.tree, pipeline.targets, stages, install, mode)


def _add_ci(setup: ci_files.CiSetup) -> None:
    for file in setup.files:
        if os.path.lexists(file.path):
            show(f"Kept {os.path.relpath(file.path)}, which exists. {file.if_kept}")
        else:
            _create(file.path, file.text)
    for note in setup.notes:
        show(f"note: {note}")


def _add_editor(pipeline: Pipeline) -> None:
    name = editor_settings.FILE
    file, settings = pipeline.root / name, editor_settings.settings_for(pipeline.root, pipeline.targets)
    addition = editor_settings.add(settings, file.read_bytes() if file.exists() else b"")
    if not os.path.lexists(file):
        _create(file, addition.content.decode())
    elif addition.added:
        rewrite(file, addition.content, file.parent)
        show(f"Added {', '.join(addition.added)} to {name}")
    else:
        show(f"Kept {name}, which has all the settings.")
    for setting, value in addition.withheld.items():
        show(f'note: "{setting}" has another value there, which was kept. mutaflow would set {json.dumps(value)}')
    if os.path.isabs(str(addition.added.get(editor_settings.PROGRAM))):
        show(f'note: "{editor_settings.PROGRAM}" is a path of this machine, so keep it out of your commits')
    show(f"In VS Code, install the extension {editor_settings.EXTENSION}, and open this folder.")


def _find_targets(tree: Tree) -> PipelineDraft:
    found = draft(tree)
    if not found.targets:
        raise UsageError(
            f"found nothing to mutate in {tree.root}",
            "Run this at the top of a repository that has a C# project with a test project, "
            "or a package.json with a test script.",
            found.notes,
        )
    return found


def _create(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(text.encode())
    except OSError as error:
        remedy = "Check the folder's permissions."
        raise UsageError(f"{path} cannot be written: {error.strerror}", remedy) from None
    show(f"Wrote {os.path.relpath(path)}")
