"""A target's code as a graph, parsed by the Babel of its own StrykerJS."""

from mutaflow.languages.js import syntax
from mutaflow.languages.js.build import installed_for
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.frameworks import FRAMEWORKS
from mutaflow.model.config import Target
from mutaflow.model.program import Program
from mutaflow.system.run import Run, until_refresh


@until_refresh
def program_of(run: Run, target: Target, code: tuple[str, ...]) -> Program:
    installed, framework = installed_for(run, target), FRAMEWORKS.get(config_of(run, target).runner)
    return syntax.program(
        run,
        code,
        packages={name: each.folder for name, each in installed.packages.local.items()},
        external=installed.packages.external,
        babel_from=lambda: installed.babel_from,
        isolated=bool(framework and framework.isolates_files),
    )
