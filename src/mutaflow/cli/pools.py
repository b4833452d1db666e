"""What `survivors`, `check` and `accept` need of pipeline.yaml."""

from mutaflow.extras.options import options_of
from mutaflow.improve.checking import Pool, pools_of
from mutaflow.pipeline.load import Pipeline
from mutaflow.system.run import Run


def pools_to_work_on(pipeline: Pipeline, run: Run) -> list[Pool]:
    pools: list[Pool] = []
    for target in pipeline.targets:
        step = next((each for each in pipeline.steps if each.uses == "extras" and each.target in (None, target)), None)
        pools += pools_of(run, target, options_of(step.options, f'stage "{step.stage}"') if step else None)
    return pools
