import re

import pytest
from driving import STAGES

GATED = STAGES.replace("needs: [mutate]", "needs: [mutate, extras]") + "  extras: {uses: extras, needs: [smoke]}\n"
EVERYWHERE = {"--help", "--process", "--always-execute", "--continue"}


@pytest.mark.parametrize(
    ("arguments", "flags"),
    [
        (["verify", "--help"], {"--time-budget", "--json", "--frozen", "--concurrency"}),
        (["mutate:a", "-h"], {"--time-budget", "--part"}),
        (["help", "changed"], {"--since", "--gate", "--time-budget", "--json"}),
        (["doctor", "--help"], set()),
    ],
)
def test_a_stage_lists_only_the_flags_that_it_takes(here, arguments, flags):
    here.write("a/x.toy", "")
    here.declare(GATED, a={"engine": "toy", "project": "a"})
    assert set(re.findall(r"--[a-z-]+", here.call(*arguments).partition("\noptions:")[2])) == EVERYWHERE | flags


def test_a_stage_says_what_it_does(here):
    here.write("own.py", '"""Wants 100% (prog)."""\ndef run(context): pass')
    here.stages("own: {uses: ./own.py}")
    output = here.call("own", "--help")
    assert output.startswith("usage: mutaflow own ") and "Wants 100% (prog)." in output
    assert "STAGE" in here.call("run", "--help")
