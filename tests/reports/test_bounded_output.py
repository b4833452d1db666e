from mutaflow.improve import report
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree


def test_improve_shows_only_the_first_of_many_kills(tmp_path, monkeypatch):
    monkeypatch.setenv("MUTAFLOW_CACHE", str(tmp_path / "cache"))
    names = [f"file{number}" for number in range(400)]
    tests = [
        report.ProvenTest(name, "it", [report.Kill("id", "t", name, 1, 1, "m", "a", "b", False)]) for name in names
    ]
    many = report.ImproveReport(1, tests, [], 0, 0, "", names, dict.fromkeys(names, "why"), [])
    run = Run(Tree(tmp_path), 1)
    report.write(run, many)
    shown = "\n".join(line.text for line in report.lines(run, many, applied=True))
    assert "and 750 more lines" in shown and len(shown) < 5000
    assert (tmp_path / report.FILE).read_text().count('"kills"') == 400


def test_the_console_shows_only_the_first_of_many_survivors(shop):
    shop.write("src/many.toy", "".join(f"def unused_{number}():\n    return {number}\n" for number in range(400)))
    gate, work = shop.run("verify", expect=1).output, shop.run("survivors", expect=0).output
    assert (gate.count("    id: "), "and 350 more" in gate) == (50, True)
    assert (work.count(" column "), "and 203 more" in work) == (200, True)
    assert shop.run("survivors", "--json", expect=0).output.count('"id"') == 403
