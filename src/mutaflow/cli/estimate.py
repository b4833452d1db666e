"""`mutaflow estimate`: counts the mutants, and predicts a full run's time and score."""

from argparse import ArgumentParser, Namespace

from mutaflow.core.estimate import Estimate, TargetEstimate
from mutaflow.model.errors import Exit, UsageError
from mutaflow.model.mutants import Status
from mutaflow.model.text import counted, roughly
from mutaflow.pipeline.running import opened, prepared
from mutaflow.system.console import show


def configure(parser: ArgumentParser) -> None:
    sample = "test about N mutants in all; 100 by default"
    parser.add_argument("--sample", type=int, default=100, metavar="N", help=sample)
    parser.add_argument("--seed", type=int, default=0, help="draw another sample; 0 by default")


def main(arguments: Namespace) -> Exit | None:
    if arguments.sample < 1:
        remedy = "Give the number of mutants to test, or leave it out."
        raise UsageError(f"--sample is {arguments.sample}", remedy)
    pipeline = prepared(arguments.pipeline, "estimate")
    if isinstance(pipeline, Exit):
        return pipeline
    with opened(pipeline, "estimate") as project:
        if not project.targets:
            raise UsageError("pipeline.yaml has no target to estimate", "Add one under `targets`.")
        estimate = project.estimate(arguments.sample, arguments.seed)
        show("")
        for target in estimate.targets if len(estimate.targets) > 1 else ():
            show(f"{target.name}: {_counts([target])}; {roughly(target.seconds)}", target=target.name)
        _show_the_whole(estimate, arguments.seed)
    return None


def _show_the_whole(estimate: Estimate, seed: int) -> None:
    targets, score = list(estimate.targets), estimate.score
    to_test = sum(target.to_test for target in targets)
    mutants = sum(target.mutants for target in targets)
    show(f"Mutants:  {_counts(targets)}.", mutants=mutants, to_test=to_test)

    seconds = sum(target.seconds for target in targets)
    workers = counted(estimate.workers, "worker")
    show(f"Full run: {roughly(seconds)} on this machine, with {workers}.", seconds=round(seconds))

    drawn = sum(target.sampled.of(Status) for target in targets)
    if score is None:
        show("Score:    none, as no mutant of the sample was killed or survived.", sample=drawn)
        return
    how = f"exactly {score.likely:.1f}%, as every mutant has its verdict"
    if drawn < to_test:
        interval = f"{estimate.confidence:.0%} confidence interval {score.low:.1f}% to {score.high:.1f}%"
        how = f"about {score.likely:.1f}% ({interval}), from a sample of {drawn} with --seed {seed}"
    figures = {name: round(value, 2) for name, value in score._asdict().items()}
    show(f"Score:    {how}.", estimated_score=figures, sample=drawn, seed=seed)


def _counts(targets: list[TargetEstimate]) -> str:
    mutants = sum(target.mutants for target in targets)
    to_test = sum(target.to_test for target in targets)
    uncovered = sum(target.uncovered for target in targets)
    return f"{mutants} in all, {to_test} to test and {uncovered} with no coverage"
