"""A pipeline.yaml, a baseline and proposals that the first release made work unchanged.

recorded/project is a copy of examples/, with a file in each language that has every kind of
declaration. That release ran `init` there, then `baseline` and `accept` with with-extras.yaml.
recorded/mutants.json lists the mutants of its report. Never edit these to make a test pass: users
have committed files like them.
"""

import json
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from driving import Project
from jsonschema import validate
from syntax import samples
from yaml import safe_load

from mutaflow.core import baseline
from mutaflow.core.identity import Identities, anchor_of
from mutaflow.extras.llm_mutants import store
from mutaflow.extras.llm_mutants.functions import SourceFile
from mutaflow.languages import engine_for
from mutaflow.languages.dotnet import syntax as csharp
from mutaflow.languages.dotnet.syntax import parser
from mutaflow.languages.js import syntax as javascript
from mutaflow.model.config import Target
from mutaflow.model.text import Location, Position
from mutaflow.pipeline.load import load
from mutaflow.syntax import tree

ROOT = Path(__file__).parents[2]
RECORDED = Path(__file__).parent / "recorded"
BASELINE = (RECORDED / "project/mutation-baseline.json").read_bytes().decode()
LANGUAGES = {"csharp": csharp, "javascript": javascript}


@pytest.fixture
def project(tmp_path):
    """The recorded project, with the example's packages."""
    root = shutil.copytree(RECORDED / "project", tmp_path / "project")
    for name in ("package.json", "package-lock.json", ".npmrc"):
        shutil.copy(ROOT / "examples/booking" / name, root / "booking")
    return Project(root)


def recorded_tree(language, source):
    return samples.recorded(language)[samples.key_of(source)]


def test_the_pipeline_that_init_wrote_means_the_same(project, tmp_path, monkeypatch):
    monkeypatch.setenv("MUTAFLOW_CACHE", str(tmp_path / "cache"))
    pipeline = load(project.root)
    tests = ("billing/tests/Billing.Tests/Billing.Tests.csproj",)
    assert pipeline.targets == (
        Target("billing", "dotnet", "billing/src/Billing/Billing.csproj", tests),
        Target("booking", "js", "booking"),
    )
    assert " ".join(step.name for step in pipeline.steps) == (
        "doctor build:billing build:booking smoke:billing smoke:booking mutate:billing mutate:booking "
        "report baseline verify extras:billing extras:booking changed"
    )


@pytest.mark.parametrize("name", ["pipeline.yaml", "with-extras.yaml"])
def test_the_json_schema_takes_the_pipeline(name):
    schema = json.loads((ROOT / "docs/pipeline.schema.json").read_bytes())
    validate(safe_load((RECORDED / "project" / name).read_bytes()), schema)


def test_the_baseline_keeps_its_reason_and_is_written_back_byte_for_byte():
    parsed = baseline.parse(BASELINE)
    reasons = [entry.reason for entry in parsed.entries if entry.reason]
    assert reasons == ['Only people read this "message" \N{EN DASH} no test should.']
    assert baseline.render(parsed) == BASELINE


def identities(language, program):
    """The file, mutator and identity of each recorded mutant of a language."""
    mutants = sorted(json.loads((RECORDED / "mutants.json").read_bytes()))
    for file, source in samples.released(language).items():
        text, code = LANGUAGES[language].read(source.encode()), program.files[file]
        namer = Identities(text, code)
        for _, *place, mutator, replacement in (mutant for mutant in mutants if mutant[0] == file):
            span = text.span(Location(Position(*place[:2]), Position(*place[2:])))
            declaration = program.nodes[program.node_at(file, span)].name
            yield file, mutator, namer.next(declaration, mutator, span, anchor_of(code, span), replacement)


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_survivor_has_the_id_and_the_declaration_that_it_had(language, tmp_path, monkeypatch):
    def dump(sources, *_):
        return [recorded_tree(language, source) for source in sources]

    monkeypatch.setenv("MUTAFLOW_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(parser, "dump_for", lambda run, sources: dump(sources))
    monkeypatch.setattr(javascript, "dump", dump)
    sources = samples.released(language)
    program = samples.program_of(language, tmp_path / "project", sources)
    current = {
        (file, identity.declaration, mutator, identity.original, identity.replacement, identity.id)
        for file, mutator, identity in identities(language, program)
    }
    survivors = [
        (entry.file, entry.declaration, entry.mutator, entry.original, entry.replacement, entry.id)
        for entry in baseline.parse(BASELINE).entries
        if entry.file in sources and not entry.mutator.startswith("Llm")
    ]
    assert len(survivors) > 30
    assert [survivor for survivor in survivors if survivor not in current] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_stored_answer_finds_its_function(language):
    functions = set()
    for path, code in samples.released(language).items():
        text = LANGUAGES[language].read(code.encode())
        source = tree.Source(text, samples.SYMBOL if language == "csharp" else ".ts")
        root = tree.parsed(text, recorded_tree(language, source)).root
        file = SourceFile(path, text, root, engine_for("dotnet" if language == "csharp" else "js").llm_mutants())
        functions |= {(path, function.name, function.fingerprint) for function in file.units}
    answers = [
        (entry.file, entry.function, entry.fingerprint)
        for entry in store.read_all(RECORDED / "project")
        if entry.file in samples.released(language)
    ]
    assert len(answers) > 5
    assert [answer for answer in answers if answer not in functions] == []


@pytest.mark.engine
def test_on_the_real_engines_the_gate_knows_every_accepted_survivor(project):
    """One survivor is new, as CHANGELOG.md warns: the release let Stryker.NET drop a mutant that is valid."""
    env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    output = project.run("-f", "with-extras.yaml", "verify", "--frozen", env=env, expect=1).output
    assert "1 new survivor:" in output and "_entries.Count != 0" in output

    project.run("-f", "with-extras.yaml", "baseline", "--frozen", env=env, expect=0)
    raised = baseline.load(project.root).entries
    kept = [(replace(entry, mark=""), entry.notes) for entry in raised if entry.replacement != "_entries.Count != 0"]
    assert kept == [(entry, entry.notes) for entry in baseline.parse(BASELINE).entries]
    assert len(raised) == len(kept) + 1 and all(entry.mark for entry in raised)

    project.run("verify", expect=0)
