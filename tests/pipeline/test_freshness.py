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


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"copy": 3}', "\xff"])
def test_damaged_state_costs_only_a_run(done, damage):
    done.write(".mutaflow/tasks.json", damage.encode("latin-1"))
    assert "is damaged" in done.call("copy")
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


def test_many_inputs_are_kept_as_one_hash(done):
    for number in range(250):
        done.write(f"in/{number}.txt", "x")
    done.ran("copy")
    assert len(done.read(".mutaflow/tasks.json")) < 2000
    assert done.ran("copy") == []
    edit_and_put_the_time_back(done)
    assert done.ran("copy") == ["copy"]


WRITER = """
def run(context):
    for path in ("site/deep/a.html", "site/edited.html", "site/formatted.md", "mutation-baseline.json", "other.json"):
        (context.root / path).parent.mkdir(exist_ok=True)
        (context.root / path).write_text(str(context.options))
    (context.root / "src/through.html").touch()
"""


def test_clean_removes_only_what_a_stage_created(here):
    mine = ["site/guide.md", "site/formatted.md", "src/a.cs"]
    for path in mine:
        here.write(path, "mine")
    (here.root / "site/link").symlink_to(here.root / "src")
    here.write("write.py", WRITER)
    for version in (1, 2):
        here.stages(f"a: {{uses: ./write.py, with: {{version: {version}}}, outputs: [site, '*.json']}}")
        here.call("a")
    here.write("site/edited.html", "mine")
    here.write("site/draft.md", "mine")
    here.call("forget")

    assert "would remove other.json" in here.call("clean", "--dry-run")
    assert (here.root / "other.json").exists()
    assert "keeping" in here.call("clean")
    assert [(here.root / path).exists() for path in ("site/deep", "other.json")] == [False, False]
    for path in (*mine, "site/edited.html", "site/draft.md", "src/through.html", "mutation-baseline.json"):
        assert (here.root / path).exists(), path


def test_clean_removes_nothing_for_a_stage_that_never_ran(here):
    here.write("site/guide.md", "mine")
    here.stages("a: {run: [x], outputs: [site]}")
    here.call("clean")
    assert here.read("site/guide.md") == "mine"


def test_what_a_stage_generates_for_a_built_in_one_is_part_of_the_tree(here, built_in):
    built_in("look", "def run(c): print('saw', c.run.once('text', lambda: c.run.tree.digest(c.run.tree.under('src'))))")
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


def test_a_stage_is_listed_as_up_to_date_when_all_its_tasks_are(here):
    here.write("a/x.toy", "")
    here.write("b/x.toy", "")
    here.write("own.py", "def run(context): pass")
    targets = "{a: {engine: toy, project: a}, b: {engine: toy, project: b}}"
    here.stages("own: {uses: ./own.py, each: target, inputs: []}", targets=targets)
    here.call("own:a")
    assert here.call("list", "--status").startswith("R own")
    here.call("own:b")
    assert here.call("list", "--status").startswith("U own")
