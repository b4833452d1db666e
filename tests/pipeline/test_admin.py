import pytest


def section(output, title):
    """The lines of one list in the output of `info`."""
    lines = output.partition(f"\n{title:11}:\n")[2].splitlines()
    length = next((number for number, line in enumerate(lines) if not line.startswith(" ")), len(lines))
    return [line.removeprefix(" - ") for line in lines[:length]]


@pytest.fixture
def two(here):
    """Two tasks that have run, of which `b` needs `a`."""
    here.write("s.py", "def run(context): (context.root / f'{context.name}.out').touch()")
    here.stages(
        "a: {uses: ./s.py, inputs: [], outputs: [a.out]}",
        "b: {uses: ./s.py, inputs: [], outputs: [b.out], needs: [a]}",
    )
    here.call("b")
    return here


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


def test_info_cuts_a_long_list_off_and_list_gives_all_of_it(here):
    files = [f"in/{number:03}.txt" for number in range(130)]
    for path in files:
        here.write(path, "")
    here.stages("a: {run: [x], inputs: [in]}")
    *shown, rest = section(here.call("info", "a"), "file_dep")
    assert shown == files[:100] and "30 more. `mutaflow list --deps a`" in rest
    assert [line.removeprefix(" -  ") for line in here.call("list", "--deps", "a").splitlines()[1:-1]] == files


@pytest.mark.parametrize(
    ("words", "ran"),
    [
        (["forget", "b"], ["b"]),
        (["forget", "-s", "b"], ["a", "b"]),
        (["forget"], ["a", "b"]),
        (["forget", "--all"], ["a", "b"]),
        (["clean", "b"], ["b"]),
        (["clean", "-c", "b"], ["a", "b"]),
        (["clean", "--dry-run", "--forget"], []),
        (["clean", "*"], ["a", "b"]),
    ],
)
def test_forget_and_clean_reach_the_tasks_that_they_name(two, words, ran):
    two.call(*words)
    assert two.ran("b") == ran


def test_clean_can_forget_too(two):
    two.call("clean", "--forget", "a")
    assert "no successful run on record" in two.call("info", "a")
    assert "runs first : a" in two.call("info", "b")


@pytest.mark.parametrize("command", ["list", "info", "forget", "clean"])
def test_each_has_help_even_with_no_pipeline(here, command):
    output = here.call(command, "--help")
    assert output.startswith(f"usage: mutaflow {command} ") and "dodo" not in output
