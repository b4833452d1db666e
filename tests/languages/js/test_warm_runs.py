"""plugin/warm-runs.mjs, against scripted answers."""

import json
import subprocess

from mutaflow.languages.js.config import PLUGIN_FOLDER

_DRIVER = """
const { runWarm } = await import(process.argv[1]);
const found = [];
for (const [hints, answers] of JSON.parse(process.argv[2])) {
  let warm = false;
  const pool = { losses: 0, empty() {}, using: async (run) => ((warm = true), run().finally(() => (warm = false))) };
  const runs = [];
  const run = async ({ testFilter, activeMutant }) => {
    runs.push([!warm && "cold", activeMutant && "control", testFilter ?? "all"].filter(Boolean).join(" "));
    return answers.shift();
  };
  const { status } = await runWarm(pool, run, hints, () => {});
  found.push([status, ...runs]);
}
console.log(JSON.stringify(found));
"""
PASSED = {"status": "survived", "nrOfTests": 1}
AGAIN = {"first": ["t"], "reason": "no"}


def killed(words="no"):
    return {"status": "killed", "killedBy": ["t"], "failureMessage": words}


def decided(*mutants):
    """For each mutant in turn: its status, then its runs."""
    argv = [
        "node",
        "--input-type=module",
        "-e",
        _DRIVER,
        (PLUGIN_FOLDER / "warm-runs.mjs").as_uri(),
        json.dumps(mutants),
    ]
    return json.loads(subprocess.run(argv, capture_output=True, check=True).stdout)


def test_a_kill_needs_no_control_only_if_it_is_as_before_and_its_test_has_passed_alone():
    assert decided((AGAIN, [killed(), PASSED]), (AGAIN, [killed()]), (AGAIN, [killed("other"), PASSED])) == [
        ["killed", "t", "control t"],
        ["killed", "t"],
        ["killed", "t", "control t"],
    ]


def test_a_test_that_fails_alone_is_never_taken_at_its_word():
    mutant = (AGAIN, [killed(), killed(), PASSED])
    assert decided(mutant, mutant) == [["survived", "t", "control t", "cold all"]] * 2


def test_a_narrow_file_may_kill_but_a_survivor_meets_every_test():
    narrow = {"narrow": ["n"]}
    assert decided((narrow, [killed(), killed(), PASSED]), (narrow, [PASSED, PASSED])) == [
        ["killed", "n", "t", "control t"],
        ["survived", "n", "all"],
    ]


def test_a_new_thread_decides_an_error_but_not_a_counted_loop():
    assert decided(({}, [{"status": "error"}, PASSED]), ({}, [{"status": "timeout"}])) == [
        ["survived", "all", "cold all"],
        ["timeout", "all"],
    ]
