"""The code behind a stage: the module that `uses` names, or the program that `run` names.

A module is a built-in stage, a user's file or an installed plug-in. `mutaflow.stage` says what it holds.
"""

import os
import pkgutil
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType

from mutaflow.model.errors import RunFailed, UsageError
from mutaflow.model.validation import KINDS, Keys, Node, suggestion
from mutaflow.pipeline.schema import keys_of
from mutaflow.stage import Agenda, Context, Option, Plan
from mutaflow.system import console, credentials, processes
from mutaflow.system.files import digest, digest_of

PLUG_INS = "mutaflow.stages"
"""The entry point group, and the package of the built-in stages."""
_SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".sh", ".ps1", ".csx", ".fsx", ".rb", ".pl")


@dataclass(frozen=True)
class StageCode:
    """A stage's hooks and declarations."""

    run: Callable[[Context], object]
    version: Callable[[], str]
    """A function whose result changes when the code does."""
    plan: Callable[[Context], Plan] | None = None
    skipped: Callable[[Context], object] | None = None
    precheck: Callable[[Context], object] | None = None
    agenda: Callable[[Context], Agenda] | None = None
    options: Mapping[str, Option] | None = None
    """The stage's `OPTIONS`, or None if it takes any `with:` unchecked."""
    flags: Mapping[str, Option] = field(default_factory=dict)
    last_only: tuple[str, ...] = ()
    """The flags that a later stage refuses, so that its help leaves them out."""
    each: tuple[str | None, ...] = (None, "target", "slice")
    summary: str = ""
    file: str = ""
    built_in: bool = False

    @cached_property
    def options_type(self) -> type[Keys]:
        return keys_of(self.options or {})


# A stage with `uses`.


def code_of_module(uses: Node, root: Path) -> StageCode:
    """Loads the module that `uses` names. A built-in stage wins over a plug-in of its name."""
    name = uses.text()
    if name.endswith(".py") or "/" in name:
        return _declared_in(_load_file(uses, root), uses)
    built_in = built_in_names()
    if name in built_in:
        return _declared_in(import_module(f"{PLUG_INS}.{name}"), uses, built_in=True)
    plug_ins = metadata.entry_points(group=PLUG_INS)
    if name not in plug_ins.names:
        is_own_file = (root / f"{name}.py").is_file()
        remedy = f'Did you mean "./{name}.py"?' if is_own_file else suggestion(name, [*built_in, *plug_ins.names])
        raise uses.error(f'"{name}" is neither a built-in stage nor an installed plug-in', remedy)
    entry = plug_ins[name]
    return _declared_in(_load_plug_in(uses, entry), uses, release=entry.dist.version if entry.dist else "")


def built_in_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(import_module(PLUG_INS).__path__)]


def built_in_summaries() -> dict[str, str]:
    """The first line of each built-in stage's docstring."""
    return {name: _first_line(import_module(f"{PLUG_INS}.{name}")) for name in built_in_names()}


def summary_of(error: BaseException, file: str) -> str:
    """An exception in one line, with the last place in `file` that it passed."""
    summary = f"{type(error).__name__}: {error}"
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    return f"{summary} ({Path(file).name}, line {lines[-1]})" if lines else summary


def _load_file(uses: Node, root: Path) -> ModuleType:
    file = root / uses.text()
    if not file.is_file():
        what = f'the stage file "{uses.text()}" does not exist'
        raise uses.error(what, "Write it relative to this file's folder.")
    sys.dont_write_bytecode = True  # whatever it imports from beside itself must leave no __pycache__ there
    module = ModuleType(f"mutaflow_stage_{digest(str(file))}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise _unloadable(uses, summary_of(error, str(file))) from None
    return module


def _load_plug_in(uses: Node, entry: metadata.EntryPoint) -> ModuleType:
    try:
        return import_module(entry.module)
    except Exception as error:
        raise _unloadable(uses, summary_of(error, "")) from None


def _declared_in(module: ModuleType, uses: Node, release: str = "", *, built_in: bool = False) -> StageCode:
    if not callable(getattr(module, "run", None)):
        raise uses.error(f'"{uses.text()}" has no function `run`', "Add `def run(context):` to it.")
    for table in ("OPTIONS", "FLAGS"):
        _check_table(uses, table, getattr(module, table, {}))
    file = getattr(module, "__file__", None) or ""
    version = release + (digest(Path(file).read_bytes()) if file else "")
    return StageCode(
        run=module.run,
        version=lambda: version,
        plan=getattr(module, "plan", None),
        skipped=getattr(module, "skipped", None),
        precheck=getattr(module, "precheck", None),
        agenda=getattr(module, "agenda", None) if built_in else None,
        options=getattr(module, "OPTIONS", {} if built_in else None),
        flags=getattr(module, "FLAGS", {}),
        last_only=getattr(module, "LAST_ONLY", ()) if built_in else (),
        each=tuple(getattr(module, "EACH", StageCode.each)),
        summary=_first_line(module),
        file=file,
        built_in=built_in,
    )


def _check_table(uses: Node, table: str, declared: object) -> None:
    """Refuses `OPTIONS` or `FLAGS` of which no type can be made."""
    if not isinstance(declared, Mapping) or not all(map(_is_option, declared.values())):
        raise _unloadable(uses, f"{table} must map each name to a mutaflow.stage.Option of a type that YAML has")
    try:
        keys_of(declared)
    except (TypeError, ValueError):
        cause = f"{table} has a name that is no plain text, or a minimum or maximum that is no number"
        raise _unloadable(uses, cause) from None


def _is_option(value: object) -> bool:
    return isinstance(value, Option) and value.type in KINDS


def _first_line(module: ModuleType) -> str:
    return (module.__doc__ or "").strip().partition("\n")[0]


def _unloadable(uses: Node, cause: str) -> UsageError:
    return uses.error(f'"{uses.text()}" cannot be loaded: {cause}', "Correct the stage.")


# A stage with `run`: a program and its arguments, which no shell reads.


def code_of_program(command: Node, root: Path) -> StageCode:
    for argument in command.items():
        if "\0" in argument.spelling:
            raise argument.error(f"{argument.label} holds a NUL character", "Remove it.")
    argv = [argument.spelling for argument in command.items()]  # 1.10 is passed as it was written
    return StageCode(
        run=partial(_run_program, argv),
        version=lambda: _version_of_program(argv, root),
        precheck=lambda _: _require_program(command, argv[0]),
        options={},
        summary=f"Runs {argv[0]}.",
    )


def _require_program(command: Node, name: str) -> None:
    """Refuses a program that is not on PATH. One that is given by its path may yet be made by another stage."""
    if not os.path.dirname(name) and not processes.find_program(name):
        raise command.error(f'the program "{name}" was not found', "Install it, or put it on PATH.")


def _version_of_program(argv: Sequence[str], root: Path) -> str:
    """A hash of the arguments, the installed program, and the scripts among the arguments."""
    scripts = [argv[0], *(argument for argument in argv[1:] if argument.endswith(_SCRIPT_SUFFIXES))]
    contents = [digest((root / script).read_bytes()) for script in scripts if os.path.isfile(root / script)]
    program = None if os.path.dirname(argv[0]) else processes.find_program(argv[0])
    installed = program and (os.path.getsize(program), os.path.getmtime(program))
    return digest_of([argv, contents, installed])


def _run_program(argv: Sequence[str], context: Context) -> None:
    unit = context.slice or context.target
    log = context.run.log(f"{context.name}-{unit.name}" if unit else context.name)
    unfinished_line = ""

    def echo(piece: str) -> None:
        nonlocal unfinished_line
        *lines, unfinished_line = (unfinished_line + piece).split("\n")
        for line in lines:
            console.show(line, stage=context.name)

    # It gets the CI service's tokens, as it may well publish something.
    env = {"PYTHONDONTWRITEBYTECODE": "1", **credentials.held(credentials.CI_TOKENS)}
    code = processes.run(argv, cwd=context.root, log=log, env=env, watch=echo).code
    if unfinished_line:
        echo("\n")
    if code:
        raise RunFailed(
            f'stage "{context.name}" failed: {argv[0]} exited with code {code}',
            f"Its output is above, and in {log.relative_to(context.root).as_posix()}.",
        )
