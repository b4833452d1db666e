import json

import jsonschema
import pytest
from reports.samples import result, sliced

from mutaflow.model.mutants import Status
from mutaflow.reports.json_report import encode
from mutaflow.system import processes

PACKAGE = "mutation-testing-report-schema"


@pytest.mark.engine
def test_reports_are_valid_against_the_published_schema(tmp_path):
    (tmp_path / "package.json").write_text("{}")
    installed = processes.capture(["npm", "install", "--no-audit", "--no-fund", f"{PACKAGE}@3.9.0"], cwd=tmp_path)
    assert installed.code == 0, installed.errors
    schema = json.loads((tmp_path / "node_modules" / PACKAGE / "src" / f"{PACKAGE}.json").read_bytes())
    every_status = sliced(*(result(status, status) for status in Status))
    for slices in ([], [sliced()], [every_status, sliced(result("a"), name="other")]):
        report = json.loads("".join(encode(slices, {"partial": False})))
        assert list(jsonschema.Draft7Validator(schema).iter_errors(report)) == []
