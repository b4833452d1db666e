"""In the stand-in engine, the mutants of numbers from 100 up are Standard's, and from 1000 up they do not compile."""

from improve.toy_improver import Improving, check_that

FILES = {
    "src/done.toy": "def done():\n    return 1\ndef label():\n    return 300\n",
    "src/hard.toy": "def same():\n    return 0 * 5\ndef title():\n    return 200\n",
    "src/broken.toy": "def broken():\n    return 6\ndef lost():\n    return 1000, 2000, 3000, 4000, 5000\n",
    "tests/shop.toy": "def test_same():\n    assert same() == 0\n",
}
DONE, HARD, BROKEN, _ = FILES


def at(level, folder, script):
    return Improving.scripted(folder / "shop", script, FILES, stryker={"mutation-level": level})


def test_at_basic_only_a_file_with_survivors_left_goes_on_to_standard(tmp_path):
    script = {DONE: [[check_that("done() == 1", "done")]], HARD: [[], [check_that("title() == 200", "title")]]}
    project = at("Basic", tmp_path, script)

    output = project.run("improve", expect=0).output

    assert project.kills() == {"test_done": ["1"], "test_title": ["200"]}
    assert [test["kills"][0]["target"] for test in project.report()["tests"]] == ["shop", "shop at Standard"]
    assert f"going on at level Standard with {BROKEN}, {HARD}\n" in output
    assert f"back to Basic for good, as most mutants do not compile, with {BROKEN}\n" in output

    project.prompts.clear()
    assert f"going on at level Standard with {HARD}\n" in project.run("improve", expect=0).output
    assert project.prompts == []


def test_at_standard_the_basic_mutants_come_first_and_a_file_of_compile_errors_falls_back(tmp_path):
    project = at("Standard", tmp_path, {})

    output = project.run("improve", HARD, BROKEN, expect=0).output

    first, second = (prompt for file, prompt in zip(project.asked, project.prompts, strict=True) if file == HARD)
    assert [("Arithmetic" in text, "String" in text) for text in (first, second)] == [(True, False), (False, True)]
    assert f"going on at level Basic with {BROKEN}\n" in output
