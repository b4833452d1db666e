from dataclasses import replace

from reports.samples import result, sliced

from mutaflow.reports.breakdown import by_file


def in_member(name, *arguments, **place):
    found = result(*arguments, **place)
    return replace(found, identity=replace(found.identity, declaration=name))


def test_a_member_whose_mutants_all_fail_to_compile_is_named_and_its_file_is_marked():
    results = [
        in_member("tested", "a", "Killed"),
        in_member("tested", "b", "CompileError"),
        in_member("lost", "c", "CompileError", line=4),
        in_member("lost", "d", "Ignored", line=5),
        in_member("sound", "e", "Killed", file="src/b.js"),
    ]
    lines = by_file([sliced(*results)]).splitlines()
    assert [line.split()[:2] for line in lines[2:4]] == [["src/a.js", "*"], ["src/b.js", "100.00%"]]
    assert lines[-2:] == ["* Not fully tested, as no mutant compiles in 1 member:", "    src/a.js:4 lost"]
