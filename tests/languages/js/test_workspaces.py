from js_projects import MONOREPO

from mutaflow.languages.js import workspaces
from mutaflow.system.run import Run


def test_two_sessions_at_once_get_a_workspace_each(tree_of):
    run = Run(tree_of(MONOREPO), 1)

    with workspaces.reserved(run) as first, workspaces.reserved(run) as second:
        assert first != second
    with workspaces.reserved(run) as third:
        assert third == first
