"""A suite's run settings and xunit.runner.json: what the host takes from them, and what it cannot honour."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mutaflow.languages.dotnet import xunit_config
from mutaflow.languages.dotnet.bench import Framework, Suite, Unsupported

_WITHOUT_EFFECT = frozenset(
    {"DataCollectionRunSettings", "InProcDataCollectionRunSettings", "LoggerRunSettings", "MSTest"}
    | {"MaxCpuCount", "ResultsDirectory", "TestSessionTimeout", "TreatNoTestsAsError", "CollectSourceInformation"}
    | {"DisableAppDomain", "DisableParallelization", "DesignMode", "BatchSize"}
    | {"NumberOfTestWorkers", "Verbosity", "ConsoleOut", "DisplayName", "TestOutputXml", "InternalTraceLevel"}
    | {"AppDomain", "DiagnosticMessages", "LongRunningTestSeconds", "MaxParallelThreads", "MethodDisplay"}
    | {"MethodDisplayOptions", "ParallelizeAssembly", "ParallelizeTestCollections", "ShadowCopy", "StopOnFail"}
)
"""Run settings that cannot change whether a test passes when tests run one at a time."""
_SECTIONS = frozenset({"RunConfiguration", "NUnit", "xUnit"})


@dataclass(frozen=True)
class Settings:
    env: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, str] = field(default_factory=dict)
    list_rows: bool = True
    """xunit's `preEnumerateTheories`."""


def read(suite: Suite) -> Settings:
    env, parameters = _run_settings(suite.run_settings) if suite.run_settings else ({}, {})
    if suite.framework is not Framework.XUNIT2:
        return Settings(env, parameters)
    if xunit_config.read(suite.assembly).get("failskips"):
        raise Unsupported("xunit.runner.json sets failSkips")
    return Settings(env, parameters, xunit_config.lists_rows(suite.assembly))


def _run_settings(path: Path) -> tuple[dict[str, str], dict[str, str]]:
    from defusedxml import ElementTree

    try:
        root = ElementTree.parse(path).getroot()
    except (OSError, ValueError, ElementTree.ParseError) as error:
        raise Unsupported(f"{path.name} cannot be read: {error}") from None
    env, parameters = dict[str, str](), dict[str, str]()
    for setting in (inner for outer in root for inner in (outer if outer.tag in _SECTIONS else [outer])):
        if setting.tag == "EnvironmentVariables":
            env |= {variable.tag: variable.text or "" for variable in setting}
        elif setting.tag == "TestRunParameters":
            parameters |= {parameter.get("name", ""): parameter.get("value", "") for parameter in setting}
        elif setting.tag not in _WITHOUT_EFFECT:
            raise Unsupported(f"{path.name} sets {setting.tag}")
    return env, parameters
