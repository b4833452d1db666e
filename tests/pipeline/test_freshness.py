import json
import os
import shutil

import pytest

COPY = """
def run(context):
    text = "".join(file.read_text() for file in sorted(context.root.glob("in/*.txt")))
    (context.root / "out.txt").write_text(text)
"""
STAGE = "copy: {uses: ./copy.py, inputs: ['in/*.txt'], outputs: [out.txt], with: {n: 1}}"


@pytest.fixture
def done(here):
    here.write("copy.py", COPY)
    here.write("in/a 100% [é].txt", "a")
    here.stages(STAGE)
    assert here.ran("copy") == ["copy"]
    return here


def edit_and_put_the_time_back(project):
    file = project.root / "in/a 100% [é].txt"
    before = file.stat()
    file.write_text("b")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "input in/a 100% [é].txt changed": edit_and_put_the_time_back,
    "input in/b.txt is new": lambda project: project.write("in/b.txt", ""),
    "input in/a 100% [é].txt is gone": lambda project: shutil.rmtree(project.root / "in"),
    "output out.txt changed": lambda project: project.write("out.txt", "x"),
    "output out.txt is gone": lambda project: (project.root / "out.txt").unlink(),
    "`with` changed": lambda project: project.edit("pipeline.yaml", "{n: 1}", "{n: 2}"),
    "code or command changed": lambda project: project.write("copy.py", COPY + "# more"),
    "no successful run on record": lambda project: project.call("forget", "copy"),
}


@pytest.mark.parametrize(("reason", "change"), CHANGES.items(), ids=CHANGES)
def test_a_change_makes_the_task_run_once_and_info_says_why(done, reason, change):
    change(done)
    assert reason in done.call("info", "copy")
    assert done.ran("copy") == ["copy"]
    assert done.ran("copy") == []


def test_a_touch_or_an_unrelated_file_changes_nothing(done):
    done.write("in/a 100% [é].txt", "a")
    done.write("in/other.md", "")
    assert "up-to-date" in done.call("info", "copy")
    assert done.call("list", "--status").startswith("U copy")
    assert done.ran("copy") == []
    assert done.ran("-a", "copy") == ["copy"]


def test_an_input_that_was_gone_and_is_back_is_seen(done):
    shutil.rmtree(done.root / "in")
    done.ran("copy")
    done.write("in/a 100% [é].txt", "a")
    assert done.ran("copy") == ["copy"]


def test_an_edit_during_the_task_is_not_hidden_even_if_undone(done):
    done.write("copy.py", COPY + "    (context.root / 'in/a 100% [é].txt').write_text('a')\n")
    os.utime(done.root / "in/a 100% [é].txt", (0, 0))
    assert "changed while it ran" in done.call("copy")
    assert done.ran("copy") == ["copy"]


def test_state_is_portable(done, tmp_path, monkeypatch):
    assert not any(str(tmp_path) in file.read_text() for file in (done.root / ".mutaflow").iterdir())
    monkeypatch.chdir(shutil.copytree(done.root, tmp_path / "clone"))
    assert done.ran("copy") == []


def test_a_state_that_lacks_a_tasks_files_costs_only_a_run(done):
    state = json.loads(done.read(".mutaflow/tasks.json"))
    done.write(".mutaflow/tasks.json", json.dumps({**state, "file_lists": []}))
    assert "copy: running" in done.call("copy")
    assert done.ran("copy") == []


def test_an_output_that_was_never_made_fails_the_run(done):
    done.edit("pipeline.yaml", "[out.txt]", "[other.txt]")
    assert "did not write its output other.txt" in done.call("copy", expect=2)


def test_a_stage_with_no_inputs_or_a_missing_one_always_runs(here):
    here.write("s.py", "def run(context): pass")
    here.stages("a: {uses: ./s.py}", "b: {uses: ./s.py, inputs: [tpyo]}")
    assert here.ran("a", "b") == here.ran("a", "b") == ["a", "b"]


def test_a_plan_is_made_after_what_it_needs_and_skipped_is_called(here):
    here.write("first.py", "def run(context): (context.output / 'x').write_text((context.root / 'in').read_text())")
    here.write(
        "second.py",
        "from mutaflow.stage import Plan, say\n"
        "def plan(context): return Plan((context.output / 'x',), stamp=(context.output / 'x').exists())\n"
        "def run(context): pass\n"
        "def skipped(context): say('as before')\n",
    )
    here.stages("a: {uses: ./first.py}", "b: {uses: ./second.py, needs: [a]}")
    here.write("in", "1")
    assert here.ran("b") == ["a", "b"]
    assert "as before" in here.call("b")
    here.write("in", "2")
    assert here.ran("b") == ["a", "b"]


def test_tasks_with_the_same_inputs_share_one_list_in_the_state(done):
    for number in range(250):
        done.write(f"in/{number}.txt", "x")
    done.write("nothing.py", "def run(context): pass")
    done.stages(STAGE, "other: {uses: ./nothing.py, inputs: ['in/*.txt']}")
    done.ran("copy", "other")
    assert len(json.loads(done.read(".mutaflow/tasks.json"))["file_lists"]) == 1
    assert done.ran("copy", "other") == []
    edit_and_put_the_time_back(done)
    assert done.ran("copy") == ["copy"]
    assert done.ran("copy", "other") == ["other"]


def test_one_of_many_outputs_is_missed_too(here):
    here.write("many.py", "def run(c): [(c.root / f'{n}.out').touch() for n in range(250)]")
    here.stages("many: {uses: ./many.py, inputs: [], outputs: ['*.out']}")
    assert (here.ran("many"), here.ran("many")) == (["many"], [])
    (here.root / "7.out").unlink()
    assert here.ran("many") == ["many"]


@pytest.mark.parametrize("name", ["ignore:", "deps:", "checker:"])
def test_a_file_named_like_a_key_of_doits_is_an_input_like_any_other(here, name):
    here.write("s.py", "def run(context): pass")
    here.write(name, "1")
    here.stages(f"a: {{uses: ./s.py, inputs: ['{name}']}}")
    assert (here.ran("a"), here.ran("a")) == (["a"], [])
    here.write(name, "2")
    assert here.ran("a") == ["a"]


def test_a_task_saves_the_inputs_that_it_saw_and_not_those_that_a_later_task_saw(here, built_in):
    """`slow` is planned first and ends last. The report that both read is edited in between."""
    built_in(
        "reads",
        "import threading\n"
        "from mutaflow.stage import Plan\n"
        "later_ran = threading.Event()\n"
        "def plan(context): return Plan(inputs=('StrykerOutput/x',))\n"
        "def run(context): later_ran.wait(60) if context.name == 'slow' else later_ran.set()\n",
    )
    here.write("StrykerOutput/x", "before")
    here.write("edit.py", "def run(context): (context.output / 'x').write_text('after')")
    built_in("report", "def run(context): pass")  # a stage that follows it writes no source, and so does not run first
    here.stages(
        "slow: {uses: reads}",
        "report: {uses: report}",
        "edit: {uses: ./edit.py, needs: [report]}",
        "later: {uses: reads, needs: [edit]}",
    )
    here.call("-n", "2", "slow", "later")
    assert here.ran("slow", "later") == ["slow", "report", "edit"]


@pytest.mark.parametrize(("flags", "ran"), [((), []), (("--continue",), ["apart"])])
def test_a_failure_in_skipped_stops_what_needs_it_and_the_task_then_runs(here, flags, ran):
    here.write("s.py", "def run(context): pass\ndef skipped(context): 1 / 0")
    here.stages("a: {uses: ./s.py, inputs: []}", "b: {uses: ./s.py, needs: [a]}", "apart: {uses: ./s.py}")
    here.call("a")
    assert here.ran(*flags, "b", "apart", expect=2) == ran
    assert here.ran("b") == ["a", "b"]


def test_files_do_not_order_tasks(done):
    done.write("nothing.py", "def run(context): pass")
    done.stages(STAGE, "reader: {uses: ./nothing.py, inputs: [out.txt]}")
    assert done.ran("-a", "reader") == ["reader"]


def test_what_a_stage_generates_for_a_built_in_one_is_part_of_the_tree(here, built_in):
    built_in("look", "def run(c): print('saw', c.run.tree.digest(c.run.tree.under('src')))")
    here.write("make.py", "def run(context): (context.root / 'src/made').write_text(context.options['text'])")
    here.write("src/made", "old")
    here.stages(
        "before: {uses: look}",
        "make: {uses: ./make.py, needs: [before], outputs: [src/made], with: {text: new}}",
        "after: {uses: look, needs: [make]}",
    )
    old, new = (line for line in here.call("after").splitlines() if line.startswith("saw"))
    assert old != new
    assert here.call("before").count(new) == 1
