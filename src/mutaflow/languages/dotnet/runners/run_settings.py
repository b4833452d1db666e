"""A .runsettings file: what a runner other than VSTest takes from it, and what it cannot honour."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

from mutaflow.languages.documents import parse_xml
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.frameworks import FRAMEWORKS, Framework

_HARMLESS = frozenset(
    {"DataCollectionRunSettings", "InProcDataCollectionRunSettings", "LoggerRunSettings"}
    | {"MaxCpuCount", "ResultsDirectory", "TestSessionTimeout", "TreatNoTestsAsError"}
    | {"CollectSourceInformation", "DisableAppDomain", "DisableParallelization"}
    | {"DesignMode", "BatchSize"}
    | {setting for row in FRAMEWORKS for setting in row.harmless_settings}
)
"""The settings that cannot change whether a test passes when tests run one at a time."""


@dataclass(frozen=True)
class RunSettings:
    env: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, str] = field(default_factory=dict)
    others: tuple[str, ...] = ()
    """The names of the remaining settings that could change a result."""


def read(path: Path | None, framework: Framework) -> RunSettings:
    env, parameters, others = dict[str, str](), dict[str, str](), []
    for setting in _settings_for(framework, root_of(path)):
        if setting.tag == "EnvironmentVariables":
            env |= {variable.tag: variable.text or "" for variable in setting}
        elif setting.tag == "TestRunParameters":
            parameters |= {entry.get("name", ""): entry.get("value", "") for entry in setting}
        elif setting.tag not in _HARMLESS:
            others.append(setting.tag)
    return RunSettings(env, parameters, tuple(others))


def _settings_for(framework: Framework, root: Element) -> Iterator[Element]:
    foreign = {row.settings_section for row in FRAMEWORKS if row is not framework}
    for section in root:
        if section.tag in ("RunConfiguration", framework.settings_section):
            yield from section
        elif section.tag not in foreign:
            yield section


def root_of(path: Path | None) -> Element:
    """The file's XML. A project with no file has empty settings."""
    if path is None:
        return Element("RunSettings")
    try:
        return parse_xml(path.read_bytes())
    except (OSError, ValueError) as error:
        raise Unsupported(f"{path.name} cannot be read: {error}") from None
