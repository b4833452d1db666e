"""The context that each task of a command gets: what it stands for, and the work around it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from mutaflow.api import Project
from mutaflow.pipeline.load import Pipeline
from mutaflow.pipeline.selection import Selection
from mutaflow.pipeline.stages import Step, reach
from mutaflow.stage import Agenda, Context


def contexts_of(
    pipeline: Pipeline,
    project: Project,
    selection: Selection,
) -> Mapping[str, Context]:
    """A context for every step of the pipeline, selected or not, by its name."""
    steps, selected, declared = pipeline.steps, selection.steps, pipeline.declared
    planned = frozenset((step.uses, step.unit) for step in selected)
    needs = {name: stage.needs for name, stage in pipeline.stages.items()}
    waits_for = {name: reach(needs[name], needs) for name in needs}

    def own_context(step: Step) -> Context:
        flags = selection.flags_of(step)
        return Context(project, step.stage, step.target, step.slice, step.options, flags, selection.paths)

    own = {step.name: own_context(step) for step in steps}
    agendas = {step.name: step.code.agenda(own[step.name]) for step in steps if step.code.agenda}

    def agenda_of(chosen: list[Step]) -> Agenda:
        return Agenda.joined(agendas[step.name] for step in chosen if step.name in agendas)

    @cache
    def context_of_stage(stage: str) -> Context:
        later = [step for step in selected if stage in waits_for[step.stage]]
        return Context(
            project,
            stage,
            agenda=agenda_of(list(selected)),
            earlier=agenda_of([step for step in steps if step.stage in waits_for[stage]]),
            later=agenda_of(later),
            needed_by=tuple(dict.fromkeys(step.stage for step in later if step.uses)),
            is_alone=all(step.stage == stage for step in selected),
            declared=declared,
            planned=planned,
        )

    return {
        step.name: replace(
            context_of_stage(step.stage),
            target=step.target,
            slice=step.slice,
            options=step.options,
            flags=own[step.name].flags,
            paths=selection.paths,
        )
        for step in steps
    }
