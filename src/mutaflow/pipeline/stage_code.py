"""What `uses` names: a built-in stage, a user's file or a plug-in."""

import os
import pkgutil
import shutil
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType

from mutaflow.model.errors import RunFailed, UsageError
from mutaflow.model.validation import Node, suggestion
from mutaflow.pipeline.values import KINDS
from mutaflow.stage import Context, Option, Plan
from mutaflow.system import console, credentials, processes
from mutaflow.system.files import digest, digest_of

PLUG_INS = "mutaflow.stages"
"""The entry point group, and the package of the built-in stages."""
EACH = ("target", "slice")


@dataclass(frozen=True)
class Code:
    """A stage's hooks and declarations, as `mutaflow.stage` describes them."""

    run: Callable[[Context], object]
    version: Callable[[], str]
    """Gives what changes when the code does."""
    plan: Callable[[Context], Plan] | None = None
    skipped: Callable[[Context], object] | None = None
    precheck: Callable[[Context], object] | None = None
    options: Mapping[str, Option] | None = None
    flags: Mapping[str, Option] = field(default_factory=dict)
    last_only: tuple[str, ...] = ()
    """The flags that a later stage refuses, so that its help leaves them out."""
    each: tuple[str | None, ...] = (None, *EACH)
    summary: str = ""
    file: str = ""
    built_in: bool = False


def find_code(uses: Node, root: Path) -> Code:
    name = uses.text()
    if name.endswith(".py") or "/" in name:
        return _described(uses, _from_file(uses, root))
    built_in = built_in_names()
    if name in built_in:
        return _described(uses, import_module(f"{PLUG_INS}.{name}"), built_in=True)
    plug_ins = metadata.entry_points(group=PLUG_INS)
    if name not in plug_ins.names:
        own = (root / f"{name}.py").is_file()
        remedy = f'Did you mean "./{name}.py"?' if own else suggestion(name, [*built_in, *plug_ins.names])
        raise uses.error(f'"{name}" is neither a built-in stage nor an installed plug-in', remedy)
    entry = plug_ins[name]
    return _described(uses, _from_plug_in(uses, entry), release=entry.dist.version if entry.dist else "")


def built_in_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(import_module(PLUG_INS).__path__)]


def built_in_summaries() -> dict[str, str]:
    """The first line of each built-in stage's docstring."""
    return {name: _first_line(import_module(f"{PLUG_INS}.{name}")) for name in built_in_names()}


def _first_line(module: ModuleType) -> str:
    return (module.__doc__ or "").strip().partition("\n")[0]


def summary_of(error: BaseException, file: str) -> str:
    """An exception in one line, with the last place in `file` that it passed."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    return f"{type(error).__name__}: {error}" + (f" ({Path(file).name}, line {lines[-1]})" if lines else "")


def _from_file(uses: Node, root: Path) -> ModuleType:
    file = root / uses.text()
    if not file.is_file():
        raise uses.error(f'the stage file "{uses.text()}" does not exist', "Write it relative to this file's folder.")
    sys.dont_write_bytecode = True  # whatever it imports from beside itself must leave no __pycache__ there
    module = ModuleType(f"mutaflow_stage_{digest(str(file))}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise _unloadable(uses, summary_of(error, str(file))) from None
    return module


def _from_plug_in(uses: Node, entry: metadata.EntryPoint) -> ModuleType:
    try:
        return import_module(entry.module)
    except Exception as error:
        raise _unloadable(uses, summary_of(error, "")) from None


def _unloadable(uses: Node, cause: str) -> UsageError:
    return uses.error(f'"{uses.text()}" cannot be loaded: {cause}', "Correct the stage.")


def _is_option(value: object) -> bool:
    return isinstance(value, Option) and value.type in KINDS


def _described(uses: Node, module: ModuleType, release: str = "", *, built_in: bool = False) -> Code:
    if not callable(getattr(module, "run", None)):
        raise uses.error(f'"{uses.text()}" has no function `run`', "Add `def run(context):` to it.")
    for table in ("OPTIONS", "FLAGS"):
        declared = getattr(module, table, {})
        if not isinstance(declared, Mapping) or not all(map(_is_option, declared.values())):
            raise _unloadable(uses, f"{table} must map each name to a mutaflow.stage.Option of a type that YAML has")
    hooks = {hook: getattr(module, hook, None) for hook in ("plan", "skipped", "precheck")}
    file = getattr(module, "__file__", None) or ""
    version = release + (digest(Path(file).read_bytes()) if file else "")
    return Code(
        module.run,
        version=lambda: version,
        **hooks,
        options=getattr(module, "OPTIONS", None),
        flags=getattr(module, "FLAGS", {}),
        last_only=getattr(module, "LAST_ONLY", ()) if built_in else (),
        each=tuple(getattr(module, "EACH", Code.each)),
        summary=_first_line(module),
        file=file,
        built_in=built_in,
    )


# The code of a `run:` stage: a program and its arguments, with no shell.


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
