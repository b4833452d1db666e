"""What Microsoft's spec of the Git API, version 7.1, allows in the requests that a commenter needs."""

import re


def _among(*names):
    return lambda value: value in names


def _text(value):
    return isinstance(value, str) and value != ""


def _from(lowest):
    return lambda value: type(value) is int and value >= lowest


def _object(required, optional=None):
    def check(value):
        fields = {**required, **(optional or {})}
        assert required.keys() <= value.keys() <= fields.keys(), f"wrong fields: {sorted(value)}"
        for name, given in value.items():
            assert fields[name](given), f"wrong {name}: {given}"
        return True

    return check


def _each(check):
    return lambda values: len(values) > 0 and all(map(check, values.values() if isinstance(values, dict) else values))


_STATUS = _among("unknown", "active", "fixed", "wontFix", "closed", "byDesign", "pending")
# Lines start at 1. Offsets start at 0 in the spec's text, and at 1 in its examples: only 1 is safe.
_POSITION = _object({"line": _from(1), "offset": _from(1)})
_COMMENT = _object({"content": _text}, {"parentCommentId": _from(0), "commentType": _among("text")})
_ITERATIONS = _object({"firstComparingIteration": _from(1), "secondComparingIteration": _from(1)})
_THREAD = _object(
    {"comments": _each(_COMMENT)},
    {
        "status": _STATUS,
        "properties": _each(_text),
        "threadContext": _object(
            {"filePath": lambda path: path.startswith("/")}, {"rightFileStart": _POSITION, "rightFileEnd": _POSITION}
        ),
        "pullRequestThreadContext": _object({"changeTrackingId": _from(1), "iterationContext": _ITERATIONS}),
    },
)
_PULL_REQUEST_STATUS = _object(
    {"context": _object({"name": _text}, {"genre": _text})},
    {
        "state": _among("notSet", "pending", "succeeded", "failed", "error", "notApplicable"),
        "description": _text,
        "targetUrl": _text,
        "iterationId": _from(1),
    },
)
_CALLS = {
    ("GET", "/iterations"): ({"includeCommits"}, None),
    ("GET", "/iterations/N/changes"): ({"$top", "$skip", "$compareTo"}, None),
    ("GET", "/threads"): ({"$iteration", "$baseIteration"}, None),
    ("POST", "/threads"): (set(), _THREAD),
    ("PATCH", "/threads/N"): (set(), _object({"status": _STATUS})),
    ("PATCH", "/threads/N/comments/N"): (set(), _COMMENT),
    ("GET", "/statuses"): (set(), None),
    ("POST", "/statuses"): (set(), _PULL_REQUEST_STATUS),
}


def check_request(method, path, query, headers, body):
    parameters, check_body = _CALLS[method, re.sub(r"\d+", "N", path)]
    assert query["api-version"] == "7.1"
    assert query.keys() - {"api-version"} <= parameters
    assert int(query.get("$top", 100)) <= 2000
    assert (headers["Content-Type"] == "application/json" and check_body(body)) if check_body else body is None
