"""The files that a test may go into: the project's test files, and new ones beside them."""

import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from mutaflow.improve import dialects
from mutaflow.improve.candidates import Fault, Reason, TestFile
from mutaflow.improve.view import View
from mutaflow.model.text import BOM, Text
from mutaflow.syntax.tree import Parsed
from mutaflow.system.patched_tree import PatchedTree

_NAME_SIGNS = "._- "


@dataclass
class Shelf:
    view: View
    """Of the user's own tree."""
    opened: dict[str, TestFile] = field(default_factory=dict)

    def fault_of(self, path: str) -> Fault | None:
        target_model, where = (
            self.view.target_model,
            f"tests go into a file such as {self.view.test_files[0]}, or one beside it",
        )
        if path in target_model.tree.files:
            if path not in self.view.test_files:
                return Fault(Reason.EDITS_SOURCE, f"{path} is no test file; {where}")
            return None if self._is_utf8(path) else Fault(Reason.MISPLACED, f"{path} is not UTF-8; name a new file")
        if not self._is_free(path) or not self.neighbour(path):
            return Fault(Reason.MISPLACED, where)
        if path in target_model.engine.likely_sources(PatchedTree(target_model.tree, {path: b""}), target_model.target):
            return Fault(Reason.EDITS_SOURCE, f"{path} would count as source; {where}")
        return None

    def neighbour(self, path: str) -> str:
        """The file itself if it exists; else the closest test file of its kind, in its folder or above."""
        kind = posixpath.splitext(path)[1]
        near = [each for each in self.view.test_files if each.endswith(kind) and _is_below(path, each)]
        return max(near, key=lambda each: (each == path, each.count("/")), default="")

    def open(self, paths: Iterable[str]) -> None:
        """None of them may have a fault."""
        target_model, dialect = self.view.target_model, self.view.target_model.engine.test_writing()
        models = {path: self.neighbour(path) for path in sorted(set(paths) - self.opened.keys())}
        newlines = {path: _newline(target_model.text(model)) for path, model in models.items()}

        def parsed_as_their_models(texts: Mapping[str, Text]) -> dict[str, Parsed]:
            found = dialects.parse(target_model, [(models[path], text) for path, text in texts.items()])
            return dict(zip(texts, found, strict=True))

        parsed = parsed_as_their_models({path: target_model.text(model) for path, model in models.items()})
        frames = {path: dialect.frame(parsed[path], path) for path in models if path not in target_model.tree.files}
        parsed |= parsed_as_their_models(
            {path: Text(frame.replace("\r\n", "\n").replace("\n", newlines[path])) for path, frame in frames.items()}
        )
        for path, model in models.items():
            text, host = parsed[path].text, dialect.host(parsed[path], target_model.text(model))
            has_bom = target_model.tree.read(model).startswith(BOM.encode()) and not text.value.startswith(BOM)
            self.opened[path] = TestFile(path, BOM.encode() if has_bom else b"", text, newlines[path], host)

    def _is_utf8(self, path: str) -> bool:
        target_model = self.view.target_model
        return target_model.tree.read(path) in [(bom + target_model.text(path).value).encode() for bom in ("", BOM)]

    def _is_free(self, path: str) -> bool:
        """A plain name that nothing on disk has, in any case, and that leads through no file."""
        tree, parts = self.view.target_model.tree, [part for part in path.split("/") if part != ".."]
        is_plain = all(part[:1].isalnum() or part[:1] == "_" for part in parts) and all(
            each.isalnum() or each in _NAME_SIGNS for each in "".join(parts)
        )
        taken = {each.casefold() for each in tree.files}
        folders = ("/".join(path.split("/")[:depth]).casefold() for depth in range(1, path.count("/") + 2))
        return is_plain and len(path) < 200 and taken.isdisjoint(folders) and not (tree.root / path).exists()


def _is_below(path: str, neighbour: str) -> bool:
    folder = posixpath.dirname(neighbour)
    return path.startswith(f"{folder}/") if folder else not path.startswith("../")


def _newline(text: Text) -> str:
    return "\r\n" if 2 * text.value.count("\r\n") > text.value.count("\n") else "\n"
