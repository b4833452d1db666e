"""The code of a `run:` stage: a program and its arguments, with no shell."""

import os
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from mutaflow.model.errors import RunFailed
from mutaflow.pipeline.code import Code
from mutaflow.pipeline.node import Node
from mutaflow.stage import Context
from mutaflow.system import console, credentials, processes
from mutaflow.system.files import digest, digest_of

_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".sh", ".ps1", ".csx", ".fsx", ".rb", ".pl")


def code_of(node: Node, root: Path) -> Code:
    argv = _arguments(node)
    return Code(
        partial(_run, argv),
        precheck=lambda _: _require_program(node, argv[0]),
        options={},
        summary=f"Runs {argv[0]}.",
        version=lambda: _version(argv, root),
    )


def _arguments(node: Node) -> list[str]:
    if not isinstance(node.value, list) or not node.value:
        raise node.mismatch("a program and its arguments", "No shell reads it: write it like [python, tools/x.py].")
    for each in node.value:
        if isinstance(each.value, list | dict) or "\0" in each.spelling:
            raise each.mismatch("a list of text", "Put each argument in quotes.")
    return [each.spelling for each in node.value]


def _require_program(node: Node, name: str) -> None:
    """One that is given by its path may yet be made by another stage."""
    if not os.path.dirname(name) and not shutil.which(name):
        raise node.error(f'the program "{name}" was not found', "Install it, or put it on PATH.")


def _version(argv: Sequence[str], root: Path) -> str:
    """The arguments, the installed program, and the content of the scripts among the arguments."""
    scripts = [root / argv[0], *(root / each for each in argv[1:] if each.endswith(_SCRIPTS))]
    contents = [digest(script.read_bytes()) for script in scripts if os.path.isfile(script)]
    program = None if os.path.dirname(argv[0]) else shutil.which(argv[0])
    installed = program and (os.path.getsize(program), os.path.getmtime(program))
    return digest_of([argv, contents, installed])


def _run(argv: Sequence[str], context: Context) -> None:
    unit = context.slice or context.target
    log = context.run.log(f"{context.name}-{unit.name}" if unit else context.name)
    unfinished = ""

    def echo(piece: str) -> None:
        nonlocal unfinished
        *lines, unfinished = (unfinished + piece).split("\n")
        for line in lines:
            console.show(line, stage=context.name)

    env = {"PYTHONDONTWRITEBYTECODE": "1", **credentials.held(credentials.CI_TOKENS)}  # it may well publish something
    code = processes.run(argv, cwd=context.root, log=log, env=env, watch=echo).code
    if unfinished:
        echo("\n")
    if code:
        raise RunFailed(
            f'stage "{context.name}" failed: {argv[0]} exited with code {code}',
            f"Its output is above, and in {log.relative_to(context.root).as_posix()}.",
        )
