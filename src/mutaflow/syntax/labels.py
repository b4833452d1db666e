"""The labels of routes and callbacks, which reports show in the place of a declaration's name.

A declaration's name is part of every id, and a lambda has none of its own. So the survivors of all
routes in one method would go by that method's name. Each language's `function_names.py` finds
better ones.
"""

from collections.abc import Iterable

_LONGEST_SUBJECT = 60


def route(verb: str, paths: Iterable[str]) -> str:
    """The label of a route, as in `PUT /todos/{id}`. `paths` are its prefixes, and then its own."""
    parts = (path.strip("/") for path in paths)
    return f"{verb.upper()} /{'/'.join(filter(None, parts))}"


def callback(callee: str, subject: str | None) -> str:
    """The label of a function that is given to a call. `subject` is a string that goes with it."""
    if subject is None:
        return f"{callee} callback"
    return f'{callee}("{" ".join(subject.split())[:_LONGEST_SUBJECT]}") callback'
