"""A target's code as a graph, parsed by the Babel of its own StrykerJS."""

from mutaflow.languages.js import syntax
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.frameworks import FRAMEWORKS
from mutaflow.languages.js.installed import installed_for
from mutaflow.languages.protocol import Layout
from mutaflow.model.config import Target
from mutaflow.model.program import Program
from mutaflow.system.run import Run


def program_of(run: Run, target: Target, layout: Layout) -> Program:
    def parse() -> Program:
        installed, framework = installed_for(run, target), FRAMEWORKS.get(config_of(run, target).runner)
        return syntax.program(
            run,
            layout.code,
            packages={name: each.folder for name, each in installed.packages.local.items()},
            external=installed.packages.external,
            babel_from=lambda: installed.babel_from,
            isolated=bool(framework and framework.isolates_files),
        )

    return run.once(("js program", target.name, layout.code), parse)
