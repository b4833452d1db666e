from reports.samples import context_after, new_run, result, sliced

from mutaflow.reports import outputs
from mutaflow.reports.json_report import write_slice


def present(root):
    return {path.relative_to(root).as_posix() for path in root.rglob("*") if path.suffix in (".json", ".html")}


def test_a_failed_run_leaves_only_the_reports_that_it_wrote_or_found_up_to_date(tmp_path):
    run = context_after(tmp_path, *(sliced(result("a"), name=name) for name in ("stale", "current", "redone"))).run
    for path in (*outputs.WHOLE, *outputs.PARTIAL, "StrykerOutput/last-run.json"):
        outputs.write(new_run(tmp_path), path, "{}")
    outputs.mark_current(run, outputs.slice_path("current"))
    write_slice(run, sliced(result("b"), name="redone"))
    outputs.discard(run)
    assert present(tmp_path) == {*map(outputs.slice_path, ("current", "redone")), "StrykerOutput/last-run.json"}


def test_a_later_stage_that_fails_does_not_take_this_runs_report_with_it(tmp_path):
    run = new_run(tmp_path)
    outputs.write(run, outputs.SUMMARY, "{}")
    outputs.discard(run)
    assert present(tmp_path) == {outputs.SUMMARY}


def test_discarding_before_any_report_exists_creates_nothing(tmp_path):
    outputs.discard(new_run(tmp_path))
    assert list(tmp_path.iterdir()) == []


def test_pruning_removes_the_reports_of_old_slices_and_nothing_else(tmp_path):
    run = context_after(tmp_path, *(sliced(name=name) for name in ("kept", "old", "annotated"))).run
    (run.output / "slice-annotated/notes.json").write_text("{}")
    outputs.prune(run, ["kept"])
    assert present(tmp_path) == {outputs.slice_path("kept"), "StrykerOutput/slice-annotated/notes.json"}
    assert not (run.output / "slice-old").exists()
