"""One round of `watch`: what `mutaflow verify` does, with the edited functions' verdicts shown as they come.

Without a baseline there is no gate, so the round ends with the reports.
"""

import os
import time
from collections.abc import Callable, Collection
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path

from mutaflow.languages import engine_for
from mutaflow.model import events
from mutaflow.model.config import Target
from mutaflow.model.errors import Cancelled, Exit, Interrupted, UsageError
from mutaflow.model.text import counted
from mutaflow.pipeline import boundary
from mutaflow.pipeline.load import Pipeline, load
from mutaflow.pipeline.printing import Printer
from mutaflow.pipeline.projects import Residence, project_of
from mutaflow.pipeline.running import load_for, run_selection
from mutaflow.pipeline.selection import Selection, select
from mutaflow.pipeline.stages import preparing
from mutaflow.reports.survivors import short_id
from mutaflow.servers.file_changes import SeenFiles, hashes_now
from mutaflow.system import console, workers
from mutaflow.system.cancellation import CancelToken
from mutaflow.system.run import BASELINE
from mutaflow.system.tree import EditedDuringRun, Tree

_MOST_NAMED = 3
_MOST_SHOWN = 100
"""After so many verdicts, the bar counts the rest. A branch may bring thousands."""
_ENDINGS = {
    Exit.OK: "The round is done",
    Exit.GATE_FAILED: "The gate failed",
}


class Round:
    """Call `perform` in a thread of its own. Others may cancel it, and ask what it has seen."""

    def __init__(
        self,
        file: Path,
        residence: Residence,
        changed: Collection[str],
        saw: Callable[[SeenFiles], None],
        *,
        is_last_try: bool = False,
    ) -> None:
        """`saw` is told of the files whenever the round has looked at them anew.

        A round that meets an edit ends in silence, unless it `is_last_try`.
        """
        self.changed = changed
        self.token = CancelToken()
        self.is_finished = False
        """Whether it came to a result, or to an error that it has shown."""
        self._file = file
        self._residence = residence
        self._saw = saw
        self._untold = (Cancelled,) if is_last_try else (Cancelled, EditedDuringRun)
        self._printer = Printer()
        self._seen: SeenFiles | None = None
        self._listed: object = None
        self._inputs: frozenset[str] = frozenset()
        self._code: tuple[str, ...] = ()
        """The suffixes of code, unless a stage of the round may write some."""
        self._shown = 0
        self._failing: set[str] = set()
        """The targets of which a failed dry run has been shown. To be sure of it takes far longer."""
        self._has_own_stages = False
        self._ended = 0.0

    def has_seen(self, files: SeenFiles) -> bool:
        return files is self._seen

    def is_outdated_by(self, path: str) -> bool:
        """Whether a change to this file is sure to matter. If another does, the round itself notices."""
        return path == self._file.name or path in self._inputs or path.endswith(self._code)

    def may_have_written(self, path: str) -> bool:
        """Whether a file that is no code was last written while a user's stage of this round could run."""
        with suppress(OSError):
            written = os.path.getmtime(self._file.parent / path)
            return self._has_own_stages and not self.is_outdated_by(path) and written <= self._ended
        return False

    def perform(self) -> None:
        if not self._residence.project:
            _warm_up(self._file, self.token)
        began = time.monotonic()
        if self.changed:
            console.show("")
            console.say(_named(self.changed), round="began", changed=sorted(self.changed))
        with boundary.leaving_untold(*self._untold):
            code = Exit.OK
            try:
                with self.token.governing():
                    self._run(began)
            except (Exception, Interrupted) as error:
                failure = boundary.tell(error)
                if boundary.is_left_untold(failure) or isinstance(failure, Interrupted):
                    return
                code = failure.exit
        self.is_finished, self._ended = True, time.time()
        seconds = round(time.monotonic() - began, 3)
        ending = f"{_ENDINGS.get(code, 'The round failed')} after {seconds:.1f} s. Waiting for a change."
        console.say(ending, round="ended", exit_code=int(code), seconds=seconds)

    def _run(self, began: float) -> None:
        pipeline = self._load()
        if not preparing(pipeline.stages):
            self._code = tuple(suffix for target in pipeline.targets for suffix in engine_for(target.engine).SUFFIXES)
        try:
            selection = self._select(pipeline)
            self._has_own_stages = not all(step.code.built_in for step in selection.steps)
            with chdir(pipeline.root):
                run_selection(pipeline, selection, workers.budget(), began, self._listen, tells_at_once=True)
        finally:
            if not self.token.is_cancelled:
                self._look_again()

    def _load(self) -> Pipeline:
        """Loads the pipeline. If it is broken, a change to any file may mend it."""
        file = self._file
        own = hashes_now(file.parent, [file.name, BASELINE])
        try:
            pipeline = load(file)
        except Exception:
            self._see(Tree(file.parent), (), own)
            if not os.path.lexists(file):
                raise UsageError(f"{file} is gone", "Bring it back, or end the watch.") from None
            pipeline = load_for(file, "watch")  # this records the error
        self._see(pipeline.tree, tuple(glob for target in pipeline.targets for glob in target.inputs), own)
        return pipeline

    def _see(self, tree: Tree, inputs: tuple[str, ...], own: dict[str, str]) -> None:
        self._seen, self._listed = SeenFiles.of(tree, inputs, own), tree.files
        self._saw(self._seen)

    def _look_again(self) -> None:
        """Follows the project, which lists the files again after a stage has written source."""
        if self._seen and self._seen.tree.files is not self._listed:
            self._see(self._seen.tree, self._seen.inputs, dict(self._seen.own))

    def _select(self, pipeline: Pipeline) -> Selection:
        """The gate, or else the reports. The targets of the changed files come first."""
        has_a_baseline = os.path.lexists(pipeline.root / BASELINE)
        goals = ("verify", "report", "mutate") if has_a_baseline else ("report", "mutate")
        stages = pipeline.stages.values()
        names = next(filter(None, ([stage.name for stage in stages if stage.uses == goal] for goal in goals)), None)
        if not names:
            raise UsageError(f"{self._file.name} has no stage that uses `mutate`", "Add one, as `init` does.")
        selection = select(pipeline, names)
        if any(step.uses == "extras" for step in selection.steps):
            selection = select(pipeline, [*names, "--frozen"])  # a save must not cost money

        edited = [target for target in pipeline.targets if self._has_a_changed_source(pipeline.tree, target)]
        first = (step.name for step in selection.steps if step.uses == "mutate" and step.target in edited)
        return replace(selection, first=tuple(first))

    def _has_a_changed_source(self, tree: Tree, target: Target) -> bool:
        return any(path in self.changed for path in engine_for(target.engine).likely_sources(tree, target))

    def _listen(self, event: events.Event) -> None:
        self._printer(event)
        if isinstance(event, events.EditedMutantDecided):
            self._show(event)
        elif isinstance(event, events.DryRunFailed) and event.target not in self._failing:
            self._failing.add(event.target)
            console.warn(f"{event.target}: trying slower ways to run the tests, because {event.why}")
        elif isinstance(event, events.PhaseBegan) and event.phase is events.Phase.DISCOVERING:
            self._take_inputs(event.target)

    def _take_inputs(self, name: str) -> None:
        if project := self._residence.project:
            self._look_again()
            for target in project.targets:
                if target.name == name:
                    self._inputs = self._inputs.union(project.certain_inputs(target))

    def _show(self, event: events.EditedMutantDecided) -> None:
        self._shown += 1
        if self._shown > _MOST_SHOWN:
            return
        mutant, identity, status = event.result.mutant, event.result.identity, event.result.verdict.status
        id = short_id(event.target, (mutant.file, identity.id))
        console.show(
            f"  {status:<10}  {id}  {mutant.place}  {identity.original}  ->  {identity.replacement}",
            id=id,
            status=status,
            file=mutant.file,
            line=mutant.location.start.line,
            function=identity.declaration,
        )


def _warm_up(file: Path, token: CancelToken) -> None:
    """Starts each engine on the target that was edited last. The first round shows any error."""
    with suppress(Exception, Interrupted), token.governing():
        pipeline = load(file)
        project = project_of(pipeline, Printer(), workers.budget())

        def last_edit(target: Target) -> float:
            sources = engine_for(target.engine).likely_sources(pipeline.tree, target)
            return max((os.path.getmtime(pipeline.root / path) for path in sources), default=0)

        for target in {target.engine: target for target in sorted(pipeline.targets, key=last_edit)}.values():
            project.warm_up(target, with_tests=True)


def _named(paths: Collection[str]) -> str:
    named = ", ".join(sorted(paths)[:_MOST_NAMED])
    more = len(paths) - _MOST_NAMED
    return f"{named} and {counted(more, 'more file')} changed" if more > 0 else f"{named} changed"
