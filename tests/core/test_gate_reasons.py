"""What a person wrote in the baseline stays, or is shown as it goes."""

import errno
import json
from pathlib import Path

import pytest
from reports.samples import result, sliced
from toy import SHOP, Toy

from mutaflow.core.baseline import Baseline, BaselineEntry
from mutaflow.core.gate import compare
from mutaflow.reports import baseline_changes

FILE = "mutation-baseline.json"


def give_reasons(project):
    baseline = json.loads(project.read(FILE))
    for entry in baseline["survivors"]:
        entry["reason"] = f"why {entry['original']}"
    project.write(FILE, json.dumps(baseline))


def reasons(project):
    return sorted(entry.get("reason", "") for entry in json.loads(project.read(FILE))["survivors"])


def test_a_reason_outlives_a_baseline_that_left_its_file_out(shop):
    give_reasons(shop)
    before, whole = reasons(shop), shop.read("pipeline.yaml")
    shop.write("narrow.yaml", whole.replace('"."', '".", "mutate": ["src/price.toy"]'))
    shop.run("-f", "narrow.yaml", "baseline", expect=0)
    assert reasons(shop) == before
    shop.run("verify", expect=0)


def test_it_goes_with_its_code_and_is_printed(shop):
    give_reasons(shop)
    shop.edit("src/stock.toy", "return 4", "return 44")
    assert "(reason: why 4)" in shop.run("baseline", expect=0).output
    assert "why 4" not in reasons(shop)


@pytest.mark.parametrize("others", [[], [result("a", "Ignored")]])
def test_it_stays_where_its_lines_were_left_out_or_switched_off(others):
    entry = BaselineEntry("src/a.js", "elsewhere", "Equality", "x > 1", "x >= 1", "a", {"reason": "why"})
    baseline = Baseline((entry,), existing=frozenset({entry.file}), standing=frozenset({(entry.file, entry.id)}))
    assert entry in compare(baseline, [sliced(result("b"), *others)]).entries


def test_every_dropped_reason_is_printed_however_many_there_are():
    entries = [BaselineEntry.of(result(f"m{number}"), {"reason": "why"} if number % 2 else {}) for number in range(200)]
    [text] = baseline_changes.departed(compare(Baseline(tuple(entries)), [sliced(result("other"))]), are_dropped=True)
    assert text.count("(reason: why)") == 100
    assert text.endswith("and 100 more\n")


def test_a_baseline_that_is_a_link_stays_one(tmp_path):
    project = Toy.create(tmp_path / "shop", {**SHOP, "shared/baseline.json": '{"version": 1, "survivors": []}'})
    (project.root / FILE).symlink_to("shared/baseline.json")
    project.run("baseline", expect=0)
    assert (project.root / FILE).is_symlink()
    assert len(json.loads(project.read("shared/baseline.json"))["survivors"]) == 3


def test_it_is_written_when_the_state_folder_is_on_another_volume(tmp_path, monkeypatch):
    def replace(source, to, real=Path.replace):
        if (".mutaflow" in source.parts) != (".mutaflow" in to.parts):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return real(source, to)

    monkeypatch.setattr(Path, "replace", replace)
    project = Toy.create(tmp_path / "shop")
    project.run("baseline", expect=0)
    assert len(reasons(project)) == 3
    assert not list(project.root.rglob("*.partial"))
