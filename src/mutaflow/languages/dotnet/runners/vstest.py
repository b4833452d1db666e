"""An isolated run under VSTest, read from its TRX file."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from mutaflow.languages.documents import parse_xml
from mutaflow.languages.dotnet import compiler
from mutaflow.languages.dotnet.runners import results, run_settings
from mutaflow.languages.dotnet.runners.isolated import AssemblyLaunch, run_program
from mutaflow.languages.dotnet.runners.probe import ProbeMap
from mutaflow.languages.dotnet.runners.results import AssemblyRequest, AssemblyResult, TestResult
from mutaflow.languages.dotnet.tools import require_dotnet
from mutaflow.languages.runner import Ending
from mutaflow.system.files import remove

_LONGEST_FILTER = 4000
_FAILURES = ("Failed", "Error", "Timeout", "Aborted")
_COLLECTOR = "mutaflow.collector"
_OBJECT_MODEL = "Microsoft.VisualStudio.TestPlatform.ObjectModel.dll"


@dataclass(frozen=True)
class VsTest:
    launch: AssemblyLaunch
    probe: ProbeMap | None = None
    """This is None where no run takes coverage."""
    sees_each_test: bool = True
    """Whether a collector hears of each test in time. It does not if they run in a child."""

    def run(self, request: AssemblyRequest) -> AssemblyResult:
        launch, folder = self.launch, self.launch.scratch / "vstest"
        remove(folder)
        folder.mkdir()
        argv: list[str | Path] = [require_dotnet().program, "vstest", launch.assembly]
        argv += ["--logger:trx;LogFileName=run.trx", f"--ResultsDirectory:{folder}"]
        settings = launch.run_settings
        if request.takes_coverage and self.probe and self.sees_each_test:
            settings = self._with_collector(self.probe, folder)
        if settings:
            argv.append(f"--Settings:{settings}")
        wanted = request.tests or {}
        if chosen := filter_for(wanted if request.splits_a_class else wanted.values(), launch.test_filter):
            argv.append(f"--TestCaseFilter:{chosen}")
        argv += ["--", "RunConfiguration.DisableParallelization=true"]
        allowance = request.limit.allowance(request.usual.seconds, request.usual.memory)
        log = folder / "output"
        ended = run_program(argv, launch.assembly.parent, launch.env, log, allowance, launch.stop)
        if ended.exceeded:
            return AssemblyResult(ended.exceeded.ending, message=ended.exceeded.message)
        reached, outside = coverage_in(_read_if_written(folder / "coverage").decode())
        tests = tests_in(_read_if_written(folder / "run.trx"), reached)
        result = replace(result_of(ended.code, ended.output, tests), memory=ended.memory)
        if not (request.takes_coverage and self.probe):
            return result
        rest, static = self.probe.drain()
        unclaimed = rest.union(*reached.values()) - result.reached
        return replace(result, outside=outside | static, unattributed=rest | unclaimed)

    def close(self) -> None:
        """No process outlives its run."""

    def _with_collector(self, recording: ProbeMap, folder: Path) -> Path | None:
        """A copy of the user's run settings that adds helpers/Collector.

        The copy lies in another folder, so its relative paths are made whole.
        """
        own, object_model = self.launch.run_settings, self.launch.assembly.with_name(_OBJECT_MODEL)
        if not object_model.exists():
            return own
        library = compiler.compiled("Collector", require_dotnet().runtimes[0], [object_model])
        root = run_settings.root_of(own)
        for paths in root.iterfind("RunConfiguration/TestAdaptersPaths"):
            relative = (paths.text or "").split(";")
            paths.text = ";".join(os.path.join(own.parent, path) for path in relative if own)
        collector = SubElement(
            _child(_child(root, "InProcDataCollectionRunSettings"), "InProcDataCollectors"),
            "InProcDataCollector",
            friendlyName=_COLLECTOR,
            uri=f"InProcDataCollector://{_COLLECTOR}/1.0",
            assemblyQualifiedName=f"Mutaflow.Collector, {_COLLECTOR}, "
            "Version=0.0.0.0, Culture=neutral, PublicKeyToken=null",
            codebase=str(library),
        )
        configuration = SubElement(collector, "Configuration")
        SubElement(configuration, "Map").text = str(recording.map_file)
        SubElement(configuration, "Output").text = str(folder / "coverage")
        (folder / "coverage.runsettings").write_bytes(tostring(root, encoding="utf-8"))
        return folder / "coverage.runsettings"


def result_of(code: int | None, output: str, tests: Mapping[str, TestResult]) -> AssemblyResult:
    """The result of a run. The exit code has the last word, as a tear-down may fail no test."""
    result = results.finished(tests)
    if "Test Run Aborted" in output:
        return AssemblyResult(Ending.CRASHED, tests, message=results.crash_of(output, code))
    if code and result.passed:
        return AssemblyResult(Ending.FAILED, tests, message=output.strip())
    return result


def filter_for(wanted: Iterable[str], test_filter: str) -> str:
    """The filter for these classes or tests. If they are too many, or oddly named, all run."""
    names = sorted(set(wanted))
    chosen = "|".join(f"FullyQualifiedName~{name}" for name in names)
    are_plain = all(re.fullmatch(r"[\w.+]+", name) for name in names)
    if not chosen or len(chosen) > _LONGEST_FILTER or not are_plain:
        return test_filter
    return f"({test_filter})&({chosen})" if test_filter else chosen


def tests_in(trx: bytes, reached: Mapping[str, set[int]]) -> dict[str, TestResult]:
    """The tests of a TRX file, in the order in which they started.

    `reached` has the mutants of each, by VSTest's id.
    """
    try:
        root = parse_xml(trx)
    except ValueError:  # the run ended before the file was written
        return {}
    names = {}
    for test in root.iter("UnitTest"):
        for method in test.iterfind("TestMethod"):
            class_name = method.get("className", "").partition(",")[0]
            names[test.get("id")] = results.names_of(class_name, method.get("name", ""))
    rows = []
    for row in sorted(root.iter("UnitTestResult"), key=lambda row: row.get("startTime", "")):
        test_id, outcome, title = row.get("testId", ""), row.get("outcome"), row.get("testName", "")
        name, class_name = names.get(test_id) or results.names_of("", title)
        failure = f"{title}: {row.findtext('.//Message', '')}" if outcome in _FAILURES else None
        is_skipped = failure is None and outcome != "Passed"
        seconds, mutants = _seconds(row.get("duration", "0")), frozenset(reached.get(test_id, ()))
        rows.append((name, TestResult(class_name, seconds, failure, is_skipped, mutants)))
    return results.by_method(rows)


def coverage_in(log: str) -> tuple[dict[str, set[int]], frozenset[int]]:
    """Reads the collector's lines.

    It gives the mutants of each test by its id, and those of no test or of a static initialiser.
    """
    reached, outside = defaultdict[str, set[int]](set), set[int]()
    for line in log.splitlines():
        tests, mutants, static = (part.split() for part in line.split(";"))
        outside.update(map(int, static if tests else mutants))
        for test in tests:
            reached[test].update(map(int, mutants))
    return reached, frozenset(outside)


def _seconds(duration: str) -> float:
    """A duration in seconds. `00:01:02.5` is 62.5."""
    parts = reversed(duration.split(":"))
    return sum(float(part) * unit for part, unit in zip(parts, (1, 60, 3600), strict=False))


def _child(parent: Element, tag: str) -> Element:
    found = parent.find(tag)
    return SubElement(parent, tag) if found is None else found


def _read_if_written(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""
