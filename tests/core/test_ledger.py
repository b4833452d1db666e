import gzip
import re
import shutil
from dataclasses import replace

import pytest
from core.worlds import World
from toy import Toy

from mutaflow.core import ledger
from mutaflow.core.changes import Changes
from mutaflow.core.encoding import decode, encode
from mutaflow.model.footprints import Unit
from mutaflow.model.mutants import Coverage


def snapshots(project):
    return list((project.root / ".mutaflow/ledger/shop").glob("*.json.gz"))


def test_restored_into_a_clone_at_another_path_it_reuses_everything(shop, tmp_path):
    clone = Toy.create(tmp_path / "elsewhere/clone")
    shutil.copytree(shop.root / ".mutaflow", clone.root / ".mutaflow")
    clone.run("report", expect=0)
    assert (clone.counts(), clone.verdicts()) == ((0, 6, 0), shop.verdicts())


def test_no_state_file_names_the_folder(shop):
    for file in filter(lambda path: path.is_file(), (shop.root / ".mutaflow").rglob("*")):
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        assert bytes(shop.root.parent) not in content, file


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"<<<<<<< HEAD",
        lambda data: gzip.compress(gzip.decompress(data).partition(b"\n")[0] + b"\n{}"),
        lambda data: gzip.compress(re.sub(rb'("milliseconds":\[)\d+,', rb"\1", gzip.decompress(data))),
    ],
    ids=["its head", "its body", "a column"],
)
def test_a_damaged_ledger_is_set_aside_with_one_line_and_rebuilt(shop, damage):
    [file], before = snapshots(shop), shop.verdicts()
    file.write_bytes(damage(file.read_bytes()))
    assert shop.run("verify", "-a", expect=0).output.count("set aside") == 1
    assert (shop.counts(), shop.verdicts()) == ((4, 0, 1), before)
    assert "set aside" not in shop.run("verify", "-a", expect=0).output


@pytest.mark.parametrize(("bound", "value", "left"), [("MOST_SNAPSHOTS", 2, 2), ("MOST_BYTES", 10, 1)])
def test_its_size_is_bounded_and_the_newest_state_stays(shop, monkeypatch, bound, value, left):
    monkeypatch.setattr(ledger, bound, value)
    for old, new in (("4", "5"), ("5", "6")):
        shop.edit("src/stock.toy", f"return {old}", f"return {new}")
        shop.run("mutate", expect=0)
    assert len(snapshots(shop)) == left
    shop.run("mutate", "-a", expect=0)
    assert shop.counts() == (0, 6, 0)


def test_a_snapshot_comes_back_as_it_was_saved():
    units = {"a": Unit("1", needs=("b", "absent"), members=("m",), state=("s",), file="a.cs", line=3), "b": Unit("2")}
    world = World(units, {"A#1": "a file:x", "A": "b"}, shared="b variable:V")
    kill, static = world.kill("A#1", "a b file:x"), Coverage(every_test=True, groups=frozenset("A"))
    saved = world.snapshot(kill, world.survivor(static, None)._replace(verdict=None))
    loaded = decode(saved.state, saved.reads, encode(saved))
    assert loaded == saved

    verdict = loaded.records[0].verdict
    shifted = Changes(units, {"new": Unit("3"), **units}).renumbered(verdict.footprint)
    edited = replace(loaded, records=[loaded.records[0].with_verdict(replace(verdict, footprint=shifted))])
    assert decode(saved.state, saved.reads, encode(edited)).records[0].verdict.footprint.code == 0b110


@pytest.mark.parametrize("files", [[], ["a.cs", "b.cs", "a.cs"]])
def test_records_come_back_in_any_order_of_files(files):
    world = World({}, {"A#1": ""})
    kill = world.kill("A#1", "")
    saved = world.snapshot(*(kill._replace(mutant=replace(kill.mutant, file=file)) for file in files))
    assert decode(saved.state, saved.reads, encode(saved)) == saved
