"""Opens a session: in the warm host where that can be trusted, else on Stryker's own runner."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from mutaflow.languages.dotnet import benching, building, choices, evaluation, kept, options, patterns, tool
from mutaflow.languages.dotnet.bench import Unsupported
from mutaflow.languages.dotnet.host import session as host
from mutaflow.languages.dotnet.setting import Setting
from mutaflow.languages.dotnet.stock import StockSession
from mutaflow.languages.protocol import Job, Session
from mutaflow.model.config import Target
from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import Inventory, Mutant, Trial, Verdict
from mutaflow.system.run import Run


@contextmanager
def session(run: Run, job: Job) -> Iterator[Session]:
    with ExitStack() as stack:
        setting = _setting(run, job, stack.enter_context(building.built(run, job.target, job.carriers)))
        refused: dict[str, str] = run.once("dotnet targets that the host refused", dict)
        why = setting.choice.not_hosted_why or refused.get(job.target.name)
        if not why:
            try:
                opened = _hosted(setting, stack)
            except Unsupported as unsupported:
                why = refused[job.target.name] = unsupported.why
        try:
            yield _stock(setting, why) if why else opened
        except Untrusted:
            kept.forget(setting.build)
            raise


def is_hosted(run: Run, target: Target) -> bool:
    """As far as can be told before a build."""
    graph, own = evaluation.graph(run, target), options.of(run.tree, target)
    return not choices.choose(target, graph, own, host.supports).not_hosted_why


def _setting(run: Run, job: Job, build: building.Build) -> Setting:
    own = options.of(run.tree, job.target)
    choice = choices.choose(job.target, build.graph, own, host.supports)
    version = tool.choose(run.tree, job.target).version
    config = choices.stryker_config(own, choice, version, run.workers, carriers=bool(job.carriers))
    return Setting(run, job, build, choice, config, patterns.scope_of(job.target, {} if job.carriers else own))


def _hosted(setting: Setting, stack: ExitStack) -> Session:
    bench = benching.bench(setting)
    if all(each.settled for each in bench.mutants):
        return _NothingToTest(Inventory(bench.mutants, {}))
    return stack.enter_context(host.hosted(setting.run, setting.job, bench))


@dataclass(frozen=True)
class _NothingToTest:
    """As in a project of interfaces."""

    inventory: Inventory

    def test(self, trials: Sequence[Trial]) -> Iterator[tuple[Mutant, Verdict]]:
        return iter(())

    confirm = test


def _stock(setting: Setting, why: str) -> Session:
    setting.say(f"the warm host is not used, because {why}")
    if setting.choice.platform == "mtp":
        setting.say(f"tests run on Microsoft.Testing.Platform, because {setting.choice.platform_why}")
        setting.say("each mutant gets a new process, because Stryker's MTP runner lets static state leak between them")
    return StockSession(setting)
