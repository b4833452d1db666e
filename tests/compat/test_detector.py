import json

from mutaflow.cli.main import main
from mutaflow.compat import detector


def test_the_json_stays_json_when_it_quotes_what_a_ci_service_would_obey(monkeypatch, capsys):
    account = detector.Account(1, [], ["##[x]/Tax.cs:1"])
    monkeypatch.setattr(detector, "look_at", lambda *_: account)
    assert main(["xunit-v3", ".", "--json"]) == 0
    output = capsys.readouterr().out
    assert "##" not in output
    assert json.loads(output)["summary"]["lines_losing_coverage"] == account.lost_lines
