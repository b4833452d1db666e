"""A stage's `OPTIONS`, and the blocks that a built-in stage checks for itself."""

import math

import pytest

from mutaflow.model.validation import fits
from mutaflow.pipeline.load import load
from mutaflow.pipeline.schema import type_of
from mutaflow.stage import Option

HEAD = "from mutaflow.stage import Option\ndef run(context): pass\n"


@pytest.mark.parametrize(
    ("option", "good", "bad"),
    [
        (Option(int, minimum=0.5, maximum=2.5), [1, 2], [0, 3, 1.0, True, "1"]),
        (Option(int, minimum=0.0, maximum=math.inf), [0, 10**30], [-1]),
        (Option(float, minimum=-math.inf, maximum=1), [-1e300, 1], [1.5, True, 10**400]),
        (Option(str, minimum=3), ["a"], [1]),
        (Option(list), [[], [1, "a"]], ["a", {}]),
    ],
)
def test_an_option_takes_the_values_of_its_type_within_its_bounds(option, good, bad):
    assert [value for value in [*good, *bad] if fits(value, type_of(option))] == good


def test_options_arrive_as_they_were_written_under_any_name(here):
    options = "{'top-n': Option(float), 'class': Option(dict), 'left out': Option(list, 'no list')}"
    here.write("s.py", f"{HEAD}OPTIONS = {options}")
    here.stages("a: {uses: ./s.py, with: {top-n: 5, class: {k: [1]}}}")
    given = load(here.root).steps[0].options
    assert given == {"top-n": 5, "class": {"k": [1]}, "left out": "no list"}
    assert (type(given["top-n"]), type(given["class"])) == (int, dict)


@pytest.mark.parametrize("options", ["[]", "{'a': 1}", "{'a': Option(set)}", "{1: Option(int)}"])
def test_options_that_make_no_sense_are_the_stages_mistake(here, options):
    here.write("s.py", f"{HEAD}OPTIONS = {options}")
    here.stages("a: {uses: ./s.py}")
    assert 'pipeline.yaml:4: "./s.py" cannot be loaded: OPTIONS' in here.call("a", expect=3)


@pytest.mark.parametrize(
    ("stage", "block", "words"),
    [
        ("extras", "llm:\n        max_cost: 1", 'llm" has the unknown key "max_cost". Did you mean "max_cost_usd"?'),
        ("extras", "heuristics:\n        operators: [AwaitDrp]", 'Did you mean "AwaitDrop"?'),
        ("improve", "llm:\n        parallel: 0", 'llm.parallel" must be a whole number of at least 1'),
        ("improve", "\n      paths: [1]", 'paths" must be a list of paths'),
    ],
)
def test_a_wrong_block_stops_only_its_own_stage_and_is_told_with_its_line(here, stage, block, words):
    here.write("s.py", HEAD)
    here.stages("other: {uses: ./s.py}", f"wrong:\n    uses: {stage}\n    with:\n      {block}")
    assert here.ran("other") == ["other"]
    output = here.call("wrong", expect=3)
    assert "pipeline.yaml:9: " in output and words in output
