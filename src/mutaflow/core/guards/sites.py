"""Choosing the functions that canaries go into."""

from collections import Counter
from collections.abc import Sequence

from mutaflow.core.guards.canaries import Site
from mutaflow.core.reuse.anchors import span_of
from mutaflow.core.reuse.snapshot import Record
from mutaflow.core.reuse.survey import Survey

_SITES = 3


def likely_covered(survey: Survey) -> list[Site]:
    """Before any coverage is known: the functions that most declarations outside the sources mention."""
    nodes, sources = survey.program.nodes, set(survey.layout.sources)
    mentions = Counter(used for node in nodes if node.file and node.file not in sources for used in node.uses)
    for index, count in list(mentions.items()):
        if nodes[index].file not in sources:  # a junction, or a test's helper: pass its mentions on
            mentions.update(dict.fromkeys(nodes[index].uses, count))
    sites: list[Site] = []
    for index, _ in mentions.most_common():
        file = nodes[index].file
        if file in sources and len(sites) < _SITES:
            sites += [Site(file, probe) for probe in survey.program.probes(file) if probe.node == index][:1]
    return sites


def around(survey: Survey, witnesses: Sequence[Record]) -> list[Site]:
    """Functions that hold these mutants, chosen so that as many of their tests as possible run one."""
    sites: list[Site] = []
    met: set[str] = set()
    for record in sorted(witnesses, key=lambda each: -len(each.coverage.tests)):
        tests = set(record.verdict.killed_by if record.verdict else ()) or record.coverage.tests
        if len(sites) == _SITES or (tests and tests <= met):
            continue
        file = record.mutant.file
        span = span_of(survey.program.files[file], record.anchor)
        holders = [each for each in survey.program.probes(file) if each.body.start <= span.start < each.body.end]
        if holders and (site := Site(file, max(holders, key=lambda each: each.body.start))) not in sites:
            sites.append(site)
            met |= record.coverage.tests
    return sites
