"""`mutaflow xunit-v3`: the old detector's account of what in an xunit.v3 suite would break a shim."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from mutaflow.languages.dotnet.shim import V3Use, find_v3_uses
from mutaflow.model.errors import UsageError
from mutaflow.model.results import SliceResult
from mutaflow.reports import outputs
from mutaflow.reports.json_report import decode
from mutaflow.system.files import relative_path
from mutaflow.system.walk import walk


@dataclass(frozen=True)
class Detection:
    """What the detector found in a suite."""

    scanned: int
    hits: Sequence[V3Use]
    lost_lines: Sequence[str] | None
    """The source lines that only tests in the files with hits reach. None where no report can tell."""

    @property
    def files(self) -> list[str]:
        return sorted({hit.file for hit in self.hits})

    @property
    def recommendation(self) -> str:
        if not self.hits:
            return "shim"
        if any(hit.is_bearing and not hit.is_translatable for hit in self.hits):
            return "mtp"
        return "translate" if any(hit.is_bearing for hit in self.hits) else "exclude"


_ADVICE = {
    "shim": "Nothing breaks a shim. To use one, add `shim: {}` to the target in pipeline.yaml.",
    "exclude": "No hit bears on coverage, but a shim leaves out whole files, with their other tests.",
    "translate": "Every hit that bears on coverage can be written in a way that xunit 2 compiles too.",
    "mtp": "Some tests that bear on coverage have no xunit 2 form. Without `shim`, all of them run.",
}


def look_at(root: Path, paths: Sequence[str]) -> Detection:
    """Scans the C# files of these projects, folders or files."""
    sources = [file for path in paths for file in _sources(root / path)]
    files = sorted({relative_path(file, root) for file in sources})
    hits = find_v3_uses(root, files)
    return Detection(len(files), hits, lost_lines(root, {hit.file for hit in hits}))


def as_json(detection: Detection) -> str:
    findings = [
        {
            "file": hit.file,
            "line": hit.line,
            "construct": hit.construct,
            "snippet": hit.snippet,
            "compile_ability": hit.compile_ability,
            "coverage_impact": hit.coverage_impact,
        }
        for hit in detection.hits
    ]
    summary = {
        "files_scanned": detection.scanned,
        "total": len(findings),
        "bearing": sum(hit.is_bearing for hit in detection.hits),
        "files": detection.files,
        "lines_losing_coverage": detection.lost_lines,
        "recommendation": detection.recommendation,
    }
    return json.dumps({"findings": findings, "summary": summary}, indent=2)


def as_text(detection: Detection) -> str:
    lines = [str(hit) for hit in detection.hits]
    lines.append(f"Hits: {len(detection.hits)}, in {len(detection.files)} of {detection.scanned} files.")
    if detection.hits:
        lines += _losses(detection.lost_lines)
        lines.append("To leave these files out, add this to the target:")
        lines.append(f"    shim: {{exclude: {json.dumps(detection.files)}}}")
    lines.append(f"Advice ({detection.recommendation}): {_ADVICE[detection.recommendation]}")
    return "\n".join(lines)


def _losses(lines: Collection[str] | None) -> list[str]:
    if lines is None:
        return ["To see which lines only these files test, run `mutaflow report` without a shim, and then this again."]
    return [f"Lines that would lose coverage without these files: {len(lines)}", *(f"    {line}" for line in lines)]


def _sources(path: Path) -> list[Path]:
    if not path.exists():
        raise UsageError(f"{path} does not exist", "Name test projects, their folders, or C# files.")
    if path.suffix == ".cs" and path.is_file():
        return [path]
    folder = path if path.is_dir() else path.parent
    if sources := [folder / name for name, _ in walk(folder, follow_links=True) if name.endswith(".cs")]:
        return sources
    raise UsageError(f"there is no C# file in {folder}", "Name test projects, their folders, or C# files.")


def lost_lines(root: Path, test_files: Collection[str]) -> list[str] | None:
    """The lines that only these test files reach, each as `file:line`, by the last run's reports.

    It is None unless the reports know these files' tests, and what each of them covers.
    """
    try:
        slices = [decode(report.read_bytes()) for report in sorted(root.glob(outputs.slice_path("*")))]
    except ValueError:
        return None
    reports = [report for report in slices if _knows(report, test_files)]
    if not reports:
        return None
    lost = set()
    for report in reports:
        for result in report.results:
            files = {report.tests[key].file for key in result.coverage.tests}
            if files and all(file in test_files for file in files):
                lost.add((result.mutant.file, result.mutant.location.start.line))
    return [f"{file}:{line}" for file, line in sorted(lost)]


def _knows(report: SliceResult, test_files: Collection[str]) -> bool:
    has_tests = any(test.file in test_files for test in report.tests.values())
    return has_tests and any(result.coverage.tests for result in report.results)
