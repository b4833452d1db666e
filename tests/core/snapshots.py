"""Snapshots of tiny projects in the stand-in language, as a run from scratch reaches them."""

from dataclasses import replace

import toy_engine
from toy_language import Program

from mutaflow.core.listing import take_snapshot, with_reads
from mutaflow.core.target_model import TargetModel
from mutaflow.languages.protocol import BuiltInJob, Layout
from mutaflow.model.config import Target
from mutaflow.model.mutants import MutantRun
from mutaflow.system.tree import Tree


def from_scratch(folder, files, sources=None):
    """The model and the snapshot of these files. By default the sources are those named `lib...`."""
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    target = Target("toy", "toy", ".")
    sources = sources or tuple(name for name in files if name.startswith("lib"))
    layout = Layout(sources, tuple(files), {}, (), {})
    model = TargetModel(Tree(folder), target, toy_engine, layout, Program(files))

    session = toy_engine.Session(BuiltInJob(target, sources), folder, files)
    snapshot = take_snapshot(model, session.discovery, session)
    untested = [record for record in snapshot.records if not record.verdict]
    verdicts = dict(session.test([MutantRun(record.mutant, record.coverage) for record in untested]))
    records = [record._replace(verdict=record.verdict or verdicts[record.mutant]) for record in snapshot.records]
    return model, with_reads(replace(snapshot, records=records), model, session)
