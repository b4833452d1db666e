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
