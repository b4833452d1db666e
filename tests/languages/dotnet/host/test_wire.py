from mutaflow.languages.dotnet.host.wire import Ask, Ending, parse


def test_a_test_that_was_asked_for_and_is_not_in_the_answer_makes_it_incomplete():
    ran = {"name": "a", "seconds": 0.1, "failure": None, "skipped": False, "paths": [], "slowest": 0.1}
    answer = {"tests": [ran], "outside": [], "static": [], "changed": None, "haunted": False, "unswitched": None}
    answer |= {"pause": 0}
    assert parse(Ask(1, ("a",)), answer).passed
    outcome = parse(Ask(1, ("a", "b")), answer)
    assert (outcome.ending, outcome.culprit) == (Ending.INCOMPLETE, "b")
