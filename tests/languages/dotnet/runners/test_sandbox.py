"""Files are state: what a run writes is put back, and no other run may have seen it."""

import shutil
from types import SimpleNamespace

import pytest

from mutaflow.languages.dotnet import built_copies
from mutaflow.languages.dotnet.runners.results import AssemblyRequest, AssemblyResult, TestResult, Usual, finished
from mutaflow.languages.dotnet.runners.sandbox import Restorable
from mutaflow.languages.dotnet.runners.workers import Assembly, KnownTests, Workers, known_culprit, split
from mutaflow.languages.runner import Ending, Isolation, RunRequest
from mutaflow.model.limits import LONG
from mutaflow.system.workspace import Workspace

FILES = {"data/rows.csv": b"1,2", "bin/Lib.dll": b"library"}


def content_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def space(tmp_path):
    space = Workspace(tmp_path / "top", tmp_path / "top", tmp_path / "private", tmp_path / "temp")
    for path, data in FILES.items():
        write(space.top / path, data)
    return space


@pytest.fixture
def files(space):
    return Restorable(space.top, lambda path: (space.top / path).write_bytes(FILES[path]))


def write(file, data=b""):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)


@pytest.mark.parametrize(
    "harm",
    [
        lambda top: write(top / "new/deep/file"),
        lambda top: write(top / "data/rows.csv", b"3,4"),
        lambda top: shutil.rmtree(top / "data"),
        lambda top: (shutil.rmtree(top / "data"), write(top / "data")),
        shutil.rmtree,
    ],
    ids=["created", "changed", "deleted", "a file for a folder", "all deleted"],
)
def test_whatever_a_run_did_is_put_back(files, harm):
    harm(files.folder)
    assert files.put_back()
    assert content_of(files.folder) == FILES
    assert files.is_untouched()


def workers_over(space, files, act):
    """One worker, whose runner calls `act` and fails if that says so."""
    probe = SimpleNamespace(begin=lambda *arguments, **flags: None)
    sandbox = SimpleNamespace(probe=probe, instrumented=b"", holds=lambda _: True, put_back=list, as_the_user_sees=str)
    runner = SimpleNamespace(run=lambda request: AssemblyResult(Ending.FAILED if act() else Ending.PASSED))
    workers = Workers(SimpleNamespace(sandboxes=[sandbox], files=files, build=SimpleNamespace(space=space)))
    assembly = Assembly("T", None, lambda sandbox, stop: runner)

    def run(isolation=Isolation.NEW_PROCESS, mutant=7):
        return workers.run(0, [(assembly, AssemblyRequest(None, isolation, LONG))], mutant)[0]

    return workers, run


def test_a_run_that_may_have_seen_the_file_of_another_is_done_again(space, files):
    _, run = workers_over(space, files, (space.top / "job.lock").exists)
    write(space.top / "job.lock")
    assert run().passed


def test_such_a_run_in_the_same_state_says_nothing(space, files):
    _, run = workers_over(space, files, lambda: False)
    write(space.top / "job.lock")
    assert run(Isolation.SAME_STATE).stale_code_ran


def test_what_a_run_leaves_is_reported_and_only_clean_runs_make_all_take_turns(space, files):
    workers, run = workers_over(space, files, lambda: write(space.top / "data/log"))
    assert (run().files, workers.take_turns) == (("data/log",), False)
    assert (run(mutant=-1).files, workers.take_turns) == (("data/log",), True)
    assert content_of(space.top) == FILES


def test_an_assembly_that_is_wanted_whole_runs_with_no_filter():
    known = [KnownTests(Assembly(name, None, None), {"A.One": "A", "B.Two": "B"}, Usual()) for name in ("T", "U", "V")]
    request = RunRequest(None, ("T#A.One", "T#B.Two", "U#B.Two"), Isolation.NEW_PROCESS, LONG)
    assert [(assembly.name, part.tests) for assembly, part in split(request, known)] == [
        ("T", None),
        ("U", {"B.Two": "B"}),
    ]


def test_a_tear_down_that_is_reported_as_a_test_is_laid_to_the_last_test_of_its_class():
    failed = finished({"A.[Cleanup]": TestResult("A", failure="no")})
    assert known_culprit(failed, {"A.One": "A", "A.Two": "A", "B.One": "B"}) == "A.Two"
    assert known_culprit(failed, {"B.One": "B"}) == ""


def test_copies_are_found_under_any_name_but_not_among_the_compilers_output(space):
    for path in ("plugins/Renamed.dll", "obj/Lib.dll", "obj/ref/Lib.dll"):
        write(space.top / path, b"library")
    for path in ("obj/Lib.csproj.FileListAbsolute.txt", "release/Lib.dll", "old/Lib.dll"):
        write(space.top / path, b"another")
    found = built_copies.find(space, space.top / "bin/Lib.dll", lambda path: path == "old/Lib.dll")
    assert sorted(map(space.relative, found.same)) == ["bin/Lib.dll", "plugins/Renamed.dll"]
    assert list(map(space.relative, found.other_builds)) == ["release/Lib.dll"]


def test_the_next_build_is_rid_of_the_copies_that_a_killed_run_had_replaced(space):
    built_copies.note_as_replaced(space, [space.top / "bin/Lib.dll"])
    built_copies.remove_replaced(space)
    assert list(content_of(space.top)) == ["data/rows.csv"]
