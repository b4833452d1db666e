import pytest
from toy_extras import EXTRAS


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--provider", "command"], "with: {llm: {provider: command, command: ["),
        (["--provider", "openai"], "with: {llm: {provider: openai, model: "),
        (["--provider", "anthropic", "--max-cost-usd=-1"], 'the command line: "llm.max_cost_usd" must be'),
    ],
)
def test_what_the_flags_lack_is_not_blamed_on_a_stage_with_no_llm(shop, flags, words):
    shop.write("pipeline.yaml", shop.read("pipeline.yaml") + EXTRAS)
    output = shop.run("improve", *flags, expect=3).output
    assert words in output and 'stage "extras"' not in output
