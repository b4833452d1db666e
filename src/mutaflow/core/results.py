"""From the ledger's records to what reports and the gate see."""

from collections.abc import Mapping, Sequence

from mutaflow.core.reuse.snapshot import Record
from mutaflow.core.reuse.survey import Survey
from mutaflow.model.mutants import Test
from mutaflow.model.results import Result, SliceResult


def slice_result(name: str, survey: Survey, records: Sequence[Record], tests: Mapping[str, Test]) -> SliceResult:
    return SliceResult(
        name=name,
        target=survey.target.name,
        tool=survey.engine.TOOL,
        language=survey.engine.LANGUAGE,
        sources={file: survey.text(file).value for file in dict.fromkeys(each.mutant.file for each in records)},
        results=tuple(
            Result(each.mutant, each.identity, each.coverage, each.verdict) for each in records if each.verdict
        ),
        tests=tests,
    )
