"""What .NET projects and solutions say, read without the SDK.

Conditions are not evaluated, so a project seems to have all that it has under any condition.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

from mutaflow.languages.documents import read_xml
from mutaflow.languages.paths import folder_of, folders_above, joined
from mutaflow.system import globs
from mutaflow.system.tree import Tree
from mutaflow.system.walk import PROJECT_SUFFIXES

SOLUTION_SUFFIXES = (".sln", ".slnx")

_PROPERTY = re.compile(r"\$\((\w+)\)")


@dataclass(frozen=True)
class Project:
    path: str
    packages: frozenset[str]
    """Packages and SDKs, in lower case."""
    references: tuple[str, ...]
    says_it_tests: bool
    frameworks: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).stem


class Projects:
    """The project files of a tree. Windows finds a file whatever the case of its path, and so do we."""

    def __init__(self, tree: Tree) -> None:
        self.paths = [path for path in tree.files if path.endswith(PROJECT_SUFFIXES)]
        self._tree = tree
        self._by_lower_case = {path.lower(): path for path in tree.files}

    def read(self, path: str) -> Project:
        properties = {
            "msbuildprojectname": PurePosixPath(path).stem,
            "msbuildprojectdirectory": self._absolute(folder_of(path)),
        }
        packages: set[str] = set()
        references: list[str] = []
        for file, element in self._elements(path, properties):
            if element.tag in ("PackageReference", "GlobalPackageReference", "Reference"):
                packages.update(name.partition(",")[0] for name in self._items(element, file, properties))
            elif element.tag == "ProjectReference" and not _is_build_only(element):
                named = [self._resolved(folder_of(path), item) for item in self._items(element, file, properties)]
                references += globs.matching(self.paths, named) or filter(None, map(self._find, named))
            packages.update(sdk.partition("/")[0] for sdk in element.get("Sdk", "").split(";"))
        return Project(
            path,
            frozenset(name.lower() for name in packages if name),
            tuple(each for each in dict.fromkeys(references) if each != path),
            properties.get("istestproject", "").lower() == "true",
            tuple((properties.get("targetframework") or properties.get("targetframeworks", "")).split(";")),
        )

    def in_solution(self, path: str) -> list[str]:
        if path.endswith(".slnx"):
            named = [element.get("Path", "") for element in read_xml(self._tree.root, path).iter("Project")]
        else:
            lines = self._tree.read(path).decode("utf-8-sig", "replace").splitlines()
            # Project("{kind}") = "name", "path", "{id}"
            named = [part for line in lines if line.lstrip().startswith("Project(") for part in line.split('"')[5:6]]
        return [found for each in named if (found := self._find(joined(folder_of(path), each)))]

    def _elements(self, path: str, properties: dict[str, str]) -> list[tuple[str, Element]]:
        """The elements of a project and its imports, each with its file. Fills in `properties` on the way."""
        files = (self._above(path, "Directory.Build.props"), self._above(path, "Directory.Packages.props"), path)
        seen: set[str] = set()
        return [
            found
            for file in (*files, self._above(path, "Directory.Build.targets"))
            for found in self._walk(file, properties, seen)
        ]

    def _walk(self, file: str | None, properties: dict[str, str], seen: set[str]) -> Iterator[tuple[str, Element]]:
        if file is None or file in seen:
            return
        seen.add(file)
        for element in read_xml(self._tree.root, file).iter():
            yield file, element
            if element.tag == "PropertyGroup":
                for each in element:
                    properties[each.tag.lower()] = self._expanded(each.text or "", file, properties)
            elif element.tag == "Import":
                yield from self._walk(self._imported(element, file, properties), properties, seen)

    def _imported(self, element: Element, file: str, properties: dict[str, str]) -> str | None:
        wanted = self._expanded(element.get("Project", ""), file, properties)
        if "FileAbove(" in wanted:  # the usual way for one Directory.Build.props to bring in the next
            return self._above(folder_of(file), PurePosixPath(file).name)
        return self._find(self._resolved(folder_of(file), wanted))

    def _above(self, path: str, name: str) -> str | None:
        candidates = (self._resolved(folder, name) for folder in folders_above(self._absolute(path)))
        return next(filter(None, map(self._find, candidates)), None)

    def _find(self, path: str) -> str | None:
        return path if path in self._tree.files else self._by_lower_case.get(path.lower())

    def _items(self, element: Element, file: str, properties: dict[str, str]) -> list[str]:
        return [item.strip() for item in self._expanded(element.get("Include", ""), file, properties).split(";")]

    def _expanded(self, value: str, file: str, properties: dict[str, str]) -> str:
        known = {**properties, "msbuildthisfiledirectory": self._absolute(folder_of(file)) + "/"}
        return _PROPERTY.sub(lambda match: known.get(match[1].lower(), ""), value.strip())

    def _absolute(self, path: str) -> str:
        return joined(self._tree.root.as_posix(), path)

    def _resolved(self, folder: str, path: str) -> str:
        """A path that may be absolute, as the tree has it."""
        return posixpath.relpath(joined(self._absolute(folder), path), self._tree.root.as_posix())


def _is_build_only(reference: Element) -> bool:
    """An analyser or a generator, which the tests do not load."""
    key = "ReferenceOutputAssembly"
    return (reference.get(key) or reference.findtext(key) or "").strip().lower() == "false"
