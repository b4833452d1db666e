"""What `survivors`, `check` and `accept` need of pipeline.yaml."""

from dataclasses import replace

from mutaflow.extras.options import options_of
from mutaflow.improve.checking import Pool, pools_of
from mutaflow.pipeline.load import Pipeline
from mutaflow.pipeline.stages import upstream
from mutaflow.system.run import Run


def pools_to_work_on(pipeline: Pipeline, run: Run) -> list[Pool]:
    """The baseline lacks every survivor of extras that no gate waits for, so these get no second look."""
    gates = [each.name for each in pipeline.stages.values() if each.uses == "verify"]
    gated = any("extras" in upstream(pipeline.stages, name) for name in gates)
    pools: list[Pool] = []
    for target in pipeline.targets:
        step = next((each for each in pipeline.steps if each.uses == "extras" and each.target in (None, target)), None)
        pools += pools_of(run, target, options_of(step.options, f'stage "{step.stage}"') if step else None)
    return [replace(pool, gated=gated) if pool.is_extra else pool for pool in pools]
