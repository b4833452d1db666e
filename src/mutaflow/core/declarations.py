"""Finding declarations by the words of their names.

This says where a test is written, and which code a text seems to speak of. No verdict rests on it.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from mutaflow.model.mutants import Test
from mutaflow.model.program import Program, ProgramNode

_WORD = re.compile(r"\w+")
_NO_PART_OF_A_NAME = re.compile(r"`\d+|#\d+$|\.\.c?ctor$|(?<=\.operator) .*|^global using .*")
"""The numbers of type parameters and namesakes, a constructor's mark, and others' type names."""

Words = tuple[str, ...]


def words_in(text: str) -> Words:
    return tuple(_WORD.findall(text))


def words_of_name(name: str) -> Words:
    """`Shop`, `Tax` and `Rate` for `Shop.Tax.Rate(decimal)`. A file's own name has no words."""
    before_the_parameters = re.split(r"[(<\[]", name)[0]
    return words_in(_NO_PART_OF_A_NAME.sub("", before_the_parameters))


def word_for_file(path: str) -> str:
    """The word by which code refers to a file: its module's name, or by custom its class's."""
    file = PurePosixPath(path)
    name = file.parent.name if file.stem == "index" else file.stem
    return next(iter(words_in(name)), "")


def declaration_of(test: Test, program: Program) -> ProgramNode | None:
    """The declaration that has a test's name. There is none if that is computed or inherited."""
    by_words = _declarations_by_words(program)
    for words in (words_in(test.name) if test.file else (), words_of_name(test.name)):
        for node in by_words.get(words, ()):
            if test.file in (None, node.file):
                return node
    return None


def file_of(test: Test, program: Program) -> str:
    """A test's file. If the runner names none, it is the one that declares it or its class."""
    if test.file:
        return test.file
    by_words, name = _declarations_by_words(program), words_of_name(test.name)
    its_class = words_of_name(test.group.rpartition("#")[2])
    for words in (name, its_class, name[:-1]):
        if nodes := by_words.get(words):
            return nodes[0].file
    return ""


@lru_cache(maxsize=8)
def _declarations_by_words(program: Program) -> Mapping[Words, Sequence[ProgramNode]]:
    found = defaultdict(list)
    for node in program.nodes:
        is_a_title = node.name.startswith('"')
        words = words_in(node.name) if is_a_title else words_of_name(node.name)
        if words:
            found[words].append(node)
    return found
