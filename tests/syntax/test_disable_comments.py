import pytest

from mutaflow.model.text import Span
from mutaflow.syntax.disable_comments import (
    DISABLE_BUILT_INS,
    STRYKER_JS,
    STRYKER_NET,
    Extent,
    is_disabled,
    muted,
    reason_at,
)
from mutaflow.syntax.hashing import Directive

SCOPE = Span(0, 100)
DEFAULT_REASON = "Ignored using a comment"


@pytest.mark.parametrize(
    ("grammar", "comment", "extent"),
    [
        (STRYKER_NET, "// stryker DISABLE all", Extent.REST),
        (STRYKER_NET, "/* Stryker restore once Boolean */", Extent.NEXT),
        (STRYKER_NET, "// Stryker disable all: tested once a year", Extent.REST),
        (STRYKER_NET, "// Stryker is slow here", None),
        (STRYKER_JS, "// Stryker disable next-line all", Extent.NEXT),
        (STRYKER_JS, "// Stryker restore all: a next-line comment is too short", Extent.REST),
        (STRYKER_JS, "// stryker disable all", None),
    ],
)
def test_a_comment_applies_to_the_next_piece_of_code_or_to_the_rest(grammar, comment, extent):
    assert grammar.extent_of(comment) is extent


@pytest.mark.parametrize(
    ("grammar", "comment", "meaning"),
    [
        (STRYKER_NET, "/* stryker Disable once A, b : slow */", [({"a", "b"}, "slow")]),
        (STRYKER_NET, "// Stryker restore all: fast again", [({"all"}, "")]),
        (STRYKER_NET, "// We told Stryker disable all", []),
        (STRYKER_JS, "// Stryker disable next-line AwaitDrop", [({"awaitdrop"}, DEFAULT_REASON)]),
        (STRYKER_JS, "//  Stryker disable all", []),
    ],
)
def test_a_comment_is_read_as_its_engine_reads_it(grammar, comment, meaning):
    directives = grammar.read([Directive(comment, SCOPE)])
    assert [(directive.names, directive.reason) for directive in directives] == meaning


def test_the_last_directive_that_names_a_mutant_decides():
    comments = [
        Directive("// Stryker disable llm: generated", Span(10, 100)),
        Directive("// Stryker restore LlmNumber", Span(50, 100)),
    ]
    directives = STRYKER_JS.read(comments)

    def reasons(*names):
        return [reason_at(directives, offset, names) for offset in (9, 10, 50, 100)]

    assert reasons("llm", "llmnumber") == ["", "generated", "", ""]
    assert reasons("llm", "llmstring") == ["", "generated", "generated", ""]
    assert [is_disabled(comments, offset) for offset in (9, 10, 50)] == [False, True, False]


def test_muting_spares_our_own_comment_and_plain_text_and_moves_nothing():
    source = f'{DISABLE_BUILT_INS} say("Stryker disable"); /*stryker disable all*/'
    assert muted(source) == source.replace("/*stryker", "/*-------")
