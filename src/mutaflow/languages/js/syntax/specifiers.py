"""Which of the program's files an import's specifier may mean."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mutaflow.languages.js.syntax import vocabulary

SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_ENDINGS = (*SCRIPTS, ".d.ts", ".vue", ".svelte")
_COMPILED_FROM = {
    ".js": (".ts", ".tsx", ".jsx", ".d.ts"),
    ".jsx": (".tsx",),
    ".mjs": (".mts", ".d.mts"),
    ".cjs": (".cts", ".d.cts"),
}
_DATA = (".json", ".css", ".scss", ".less", ".svg", ".png", ".jpg", ".yaml", ".yml", ".txt", ".md", ".wasm", ".node")


class Origin(NamedTuple):
    files: tuple[str, ...] = ()
    somewhere_in: str | None = None
    """The specifier is an alias or a workspace package: it may mean any file whose path starts so."""
    outside: bool = False
    """A package from outside, or data. Any `files` are namesakes, which a `baseUrl` may put first."""

    @property
    def label(self) -> str:
        """With no folder in it, so that it stays the same when files move."""
        return posixpath.basename(self.files[0]) if self.files else "any module"


@dataclass(frozen=True)
class Resolver:
    code: Collection[str]
    every_file: Collection[str]
    packages: Mapping[str, str]
    external: Collection[str]

    def resolve(self, importer: str, specifier: str) -> Origin:
        path = specifier.partition("?")[0]
        if path.split("/")[0] in (".", ".."):
            return self._relative(posixpath.normpath(posixpath.join(posixpath.dirname(importer), path)))
        package = _package_of(path)
        if package in self.packages:
            folder = posixpath.normpath(self.packages[package])
            return Origin(somewhere_in="" if set(folder.split("/")) <= {".", ".."} else f"{folder}/")
        if package in vocabulary.RUNNERS or path.startswith("node:"):
            return Origin(outside=True)
        if package in self.external or package in vocabulary.NODE_MODULES:
            return Origin(tuple(self._by_tail.get(_stem(path), ())), outside=True)
        return Origin(outside=True) if path.endswith(_DATA) else Origin(somewhere_in="")

    def _relative(self, path: str) -> Origin:
        """Every candidate that exists: tools differ on which comes first."""
        stem, extension = posixpath.splitext(path)
        inside = "" if path == "." else f"{path}/"
        candidates = [
            path,
            *(stem + ending for ending in _COMPILED_FROM.get(extension, ())),
            *(path + ending for ending in _ENDINGS),
            *(f"{inside}index{ending}" for ending in _ENDINGS),
        ]
        files = tuple(candidate for candidate in candidates if candidate in self.code)
        if not files and not path.endswith(SCRIPTS) and (path in self.every_file or f"{path}.json" in self.every_file):
            return Origin(outside=True)
        if not files or f"{inside}package.json" in self.every_file:
            return Origin(files, somewhere_in="")
        return Origin(files)

    def named(self, string: str) -> list[str]:
        """The files that a string may be the path of, as in `fork("./worker.js")`."""
        tail = "/".join(part for part in string.split("/") if part not in ("", ".", ".."))
        return self._by_tail.get(_stem(tail), [])

    @cached_property
    def _by_tail(self) -> Mapping[str, list[str]]:
        """`src/a/index.ts` is under `src/a/index`, `a/index`, `index`, `src/a` and `a`."""
        found = defaultdict(list)
        for file in self.code:
            for path in {_stem(file), _stem(file).removesuffix("/index")}:
                parts = path.split("/")
                for start in range(len(parts)):
                    found["/".join(parts[start:])].append(file)
        return found


def _stem(path: str) -> str:
    return posixpath.splitext(path)[0] if path.endswith(_ENDINGS) else path


def _package_of(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def is_quiet(specifier: str) -> bool:
    """Whether loading this module from outside is sure to change nothing."""
    return specifier.startswith("node:") or specifier in vocabulary.NODE_MODULES or specifier in vocabulary.RUNNERS
