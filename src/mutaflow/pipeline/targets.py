"""The `targets:` of pipeline.yaml."""

from collections.abc import Callable, Sequence
from typing import Any

from mutaflow.languages import ENGINES, engine_for
from mutaflow.model.config import Explained, Shim, Slice, Target
from mutaflow.model.errors import UsageError
from mutaflow.pipeline import values
from mutaflow.pipeline.node import Node
from mutaflow.stage import Option
from mutaflow.system.tree import Tree

RUNNERS = ("auto", "stock")


def _slices(node: Node) -> dict[str, tuple[str, ...]]:
    for name, each in values.named(node, "slice").items():
        if not each.items():
            raise each.error(f'the slice "{name}" has no glob', "Give it one, or remove it.")
    return {name: values.paths(each) for name, each in node.mapping().items()}


def _explained(node: Node, read: Callable[[Node], str]) -> tuple[str, ...]:
    def entry(item: Node) -> str:
        if not item.comment:
            return read(item)
        explained = Explained(read(item))
        explained.reason = item.comment
        return explained

    return tuple(map(entry, node.items()))


KEYS: dict[str, Callable[[Node], Any]] = {
    "engine": lambda node: node.choice(ENGINES),
    "project": values.path,
    "tests": values.paths,
    "mutate": values.paths,
    "exclude": lambda node: _explained(node, values.path),
    "ignore_calls": lambda node: _explained(node, Node.text),
    "inputs": values.paths,
    "slices": _slices,
    "stryker": lambda node: {key: each.plain() for key, each in node.mapping().items()},
    "runner": lambda node: node.choice(RUNNERS),
    "max_silence": lambda node: values.option(node, Option(float, help="Give it in seconds.", minimum=0.1)),
    "shim": lambda node: Shim(values.paths(node.fields(["exclude"]).get("exclude"))),
}


def read_targets(node: Node) -> tuple[Target, ...]:
    return tuple(
        Target(name, **{key: KEYS[key](value) for key, value in each.fields(KEYS, ["engine", "project"]).items()})
        for name, each in values.named(node, "target").items()
    )


def check_with_engines(node: Node, tree: Tree, targets: Sequence[Target]) -> None:
    errors = [
        node.nearest([target.name, *problem.keys]).error(problem.what, problem.remedy)
        for target in targets
        for problem in engine_for(target.engine).check(tree, target)
    ]
    if errors:
        raise UsageError("\n".join(map(str, errors)))


def check_slice_names(node: Node, slices: Sequence[Slice]) -> None:
    seen: dict[str, Slice] = {}
    for each in slices:
        if (first := seen.setdefault(each.name.casefold(), each)) is not each:
            what = f'a slice of "{first.target.name}" and one of "{each.target.name}" are both called "{each.name}"'
            raise node.nearest([each.target.name, "slices", each.name]).error(what, "Rename a slice or a target.")
