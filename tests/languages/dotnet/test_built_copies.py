from languages.dotnet.workspace import content_of, write

from mutaflow.languages.dotnet import built_copies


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
