"""A test project's .runsettings file: what a runner that is not VSTest takes from it, and what it cannot honour."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.frameworks import FRAMEWORKS, Framework

_WITHOUT_EFFECT = frozenset(
    {"DataCollectionRunSettings", "InProcDataCollectionRunSettings", "LoggerRunSettings"}
    | {"MaxCpuCount", "ResultsDirectory", "TestSessionTimeout", "TreatNoTestsAsError", "CollectSourceInformation"}
    | {"DisableAppDomain", "DisableParallelization", "DesignMode", "BatchSize"}
    | {"NumberOfTestWorkers", "Verbosity", "ConsoleOut", "DisplayName", "TestOutputXml", "InternalTraceLevel"}
    | {"AppDomain", "DiagnosticMessages", "LongRunningTestSeconds", "MaxParallelThreads", "MethodDisplay"}
    | {"MethodDisplayOptions", "ParallelizeAssembly", "ParallelizeTestCollections", "ShadowCopy", "StopOnFail"}
)
"""Settings that cannot change whether a test passes when tests run one at a time."""


@dataclass(frozen=True)
class RunSettings:
    env: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, str] = field(default_factory=dict)
    others: tuple[str, ...] = ()
    """The names of the remaining settings that could change a result."""


def read(path: Path | None, framework: Framework) -> RunSettings:
    foreign = {row.settings_section for row in FRAMEWORKS if row is not framework}
    sections = [section for section in root_of(path) if section.tag not in foreign]
    env, parameters, others = dict[str, str](), dict[str, str](), []
    for section in sections:
        for setting in section if section.tag in ("RunConfiguration", framework.settings_section) else [section]:
            if setting.tag == "EnvironmentVariables":
                env |= {variable.tag: variable.text or "" for variable in setting}
            elif setting.tag == "TestRunParameters":
                parameters |= {parameter.get("name", ""): parameter.get("value", "") for parameter in setting}
            elif setting.tag not in _WITHOUT_EFFECT:
                others.append(setting.tag)
    return RunSettings(env, parameters, tuple(others))


def root_of(path: Path | None) -> Element:
    """The file's XML. A project with no file has empty settings."""
    if path is None:
        return Element("RunSettings")
    try:
        return cast(Element, ElementTree.parse(path).getroot())
    except (OSError, ValueError, ParseError) as error:
        raise Unsupported(f"{path.name} cannot be read: {error}") from None
