import pytest

from mutaflow.compat import llm_mutator
from mutaflow.extras.llm_mutants import store
from mutaflow.system.tree import Tree


def configured(repository, block):
    repository.package("web", "src/a.js", "test/a.test.js")
    repository.json("web/stryker.conf.json", {"llmMutator": block})
    return repository.draft()


def test_a_block_becomes_the_settings_of_extras(repository):
    budget = {"maxCostUsd": 2, "maxLlmCallsPerRun": 9}
    dynamic = {"enabled": True, "frozen": True, "parallelBatches": 3, "budget": budget}
    heuristics = {"operators": ["AwaitDrop"], "skipUncovered": False}
    found = configured(
        repository,
        {"heuristics": heuristics, "dynamicLLM": dynamic, "provider": "anthropic-api", "stage3": {"mode": "off"}},
    )
    assert found.extras == {
        "heuristics": {"operators": ["AwaitDrop"], "skip_uncovered": False},
        "llm": {
            "enabled": True,
            "frozen": True,
            "parallel": 3,
            "max_cost_usd": 2,
            "max_calls": 9,
            "provider": "anthropic",
        },
    }
    assert any('"stage3.mode" has no counterpart' in note for note in found.notes)


@pytest.mark.parametrize("block", [{"provider": "oracle"}, {"dynamicLLM": {"enabled": "yes"}}, ["AwaitDrop"]])
def test_a_bad_block_is_noted_and_init_goes_on(repository, block):
    found = configured(repository, block)
    assert (len(found.targets), found.extras) == (1, {})
    assert any("llmMutator is not translated" in note for note in found.notes)


def test_a_cache_is_imported_once_and_what_is_left_out_is_counted(repository):
    configured(repository, {"cacheDir": "paid"})
    value = {"candidates": [{"original": "a", "replacement": "b", "rationale": "c"}]}
    repository.json("web/paid/1.json", {"value": value, "meta": {"fileName": r"C:\ci\web\src\a.js"}})
    repository.json("web/paid/2.json", {"value": value, "meta": {"fileName": "/ci/web/src/gone.js"}})
    repository.write("web/paid/3.json", "{")

    first, second = (list(llm_mutator.import_caches(Tree(repository.root, top=repository.root))) for _ in range(2))

    assert first == [
        "Imported 1 answer from web/paid into mutation-proposals/; left out: 1 damaged, 1 whose file is gone"
    ]
    assert "1 imported before" in second[0]
    [entry] = store.read_all(repository.root)
    assert (entry.file, entry.proposals) == ("web/src/a.js", (store.ProposedEdit("a", "b", "c"),))
