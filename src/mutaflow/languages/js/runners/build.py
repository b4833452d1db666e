"""The Stryker config's `buildCommand`, which makes what the tests load from sources that hold mutants."""

from mutaflow.languages.js import workspaces
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.script import env_for, in_shell
from mutaflow.model.config import Target
from mutaflow.system import processes
from mutaflow.system.run import Run
from mutaflow.system.workspace import Workspace


def build(run: Run, target: Target, space: Workspace) -> str:
    """Gives the command's output if it fails. With no command there is nothing to do."""
    command = config_of(run, target).placed(space.top).options.get("buildCommand")
    if not command:
        return ""
    ended = processes.run(
        in_shell(str(command)),
        cwd=workspaces.project_folder(space, target),
        log=run.log(f"{target.name}-build-{space.top.parent.name}"),
        env=env_for(run, target, space),
        max_silence=target.max_silence,
    )
    return f"`{command}` failed:\n{workspaces.as_the_user_sees(ended.output, space)}" if ended.code else ""
