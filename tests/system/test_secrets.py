import base64
import gzip
import json
import re
import sys

import pytest
from toy import SHOP, Toy

from mutaflow.system import processes, secrets

SECRET = 'made/up "pass" 4711-0815'


@pytest.fixture(autouse=True)
def no_file_is_known(monkeypatch):
    monkeypatch.setattr(secrets, "_from_files", {})


@pytest.mark.parametrize(
    "name",
    ["DB_PASSWORD", "PGPASSWORD", "MYSQL_PWD", "stripeApiKey", "Jwt__Secret", "NPM_TOKEN", "AZURE_PAT"],
)
def test_a_name_makes_a_secret(monkeypatch, name):
    monkeypatch.setenv(name, "hunter2")
    assert secrets.masked("is hunter2").lower() == f"is [{name}]".lower()


@pytest.mark.parametrize("name", ["GIT_AUTHOR_NAME", "MAX_TOKENS", "TOKEN_FILE", "KEYBOARD", "BYPASS", "OLDPWD"])
def test_other_names_do_not(monkeypatch, name):
    monkeypatch.setenv(name, "ordinary")
    assert secrets.masked("is ordinary") == "is ordinary"


@pytest.mark.parametrize("value", ["db://app:made-up-4711@host/db", "Server=host;Password=made-up-4711;Port=1"])
def test_the_password_in_an_address_is_one_under_any_name(monkeypatch, value):
    monkeypatch.setenv("DATABASE", value)
    assert secrets.masked("host made-up-4711") == "host [DATABASE]"


@pytest.mark.parametrize(
    "spelling",
    [
        r"made/up \"pass\" 4711-0815",
        "made%2Fup%20%22pass%22%204711-0815",
        base64.b64encode(SECRET.encode()).decode(),
        SECRET[:15],
        SECRET[-15:],
    ],
)
def test_it_is_masked_when_escaped_encoded_or_cut_short(monkeypatch, spelling):
    monkeypatch.setenv("DB_PASSWORD", SECRET)
    assert secrets.masked(f"<{spelling}>") == "<[DB_PASSWORD]>"


def test_an_ignored_file_has_secrets_too_but_generated_names_are_none():
    secrets.learn_from("PORT=123456\nAPI_KEY=madeupkey # mine\r\nOTHER=abc123def456ghi789\n", ".env")
    secrets.learn_from("let a = {token: 'made-up', password: 'password'};\ntype B = {\n  secret: string\n}", "a.ts")
    text = "123456 madeupkey abc123def456ghi789 made-up password string"
    assert secrets.masked(text) == "123456 [API_KEY] [a value from .env] [token] password string"


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".env", "export DB_PASSWORD=made (up) 47 # mine"),
        (".env", "DATABASE=Server=host;Password=made (up) 47;Port=1"),
        ("blocks.local.json", '{"password": "made (up) 47"}'),
        ("NuGet.config", '<add key="ClearTextPassword" value="made (up) 47" />'),
        ("App.csproj.user", "<PropertyGroup><SigningPassword>made (up) 47</SigningPassword></PropertyGroup>"),
        ("server.pem", "-----BEGIN PRIVATE KEY-----\nmade (up) 47\nand a second line\n-----END PRIVATE KEY-----"),
    ],
)
def test_each_usual_form_of_settings_gives_up_its_secret(file, text):
    secrets.learn_from(text, file)
    assert re.fullmatch(r"host \[\w+\] mine", secrets.masked("host made (up) 47 mine"))


def test_a_file_may_hold_nothing_but_the_secret_that_it_is_named_for():
    secrets.learn_from("made-up\n", "secrets/db_password")
    secrets.learn_from("ordinary\n", "secrets/db_user")
    assert secrets.masked("made-up ordinary") == "[db_password] ordinary"


def test_a_log_gets_no_secret_that_arrives_in_two_pieces(tmp_path, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "made-up")
    source = "import os, time\nos.write(1, b'mad')\nwhile not os.path.exists('heard'): time.sleep(0.01)\nprint('e-up')"
    argv = [sys.executable, "-S", "-c", source]
    processes.run(argv, cwd=tmp_path, log=tmp_path / "log", watch=lambda _: (tmp_path / "heard").touch())
    assert (tmp_path / "log").read_text() == "[DB_PASSWORD]\n"


def test_no_file_that_a_run_writes_holds_a_secret_from_a_failure_or_a_tests_name(tmp_path):
    tests = (
        "def test_named_4712():\n    assert price(2) == 14, read('.env') + __import__('os').environ['DB_PASSWORD']\n"
    )
    files = {"tests/shop.toy": tests, ".gitignore": ".env", ".env": "API_KEY=made_up_4713\n"}
    project = Toy.create(tmp_path / "shop", SHOP | files)

    output = project.run("baseline", env={"DB_PASSWORD": "made_up_4711", "A_TOKEN": "named_4712"}, expect=0).output

    assert "API_KEY=[API_KEY]\\\\n[DB_PASSWORD]" in project.read("StrykerOutput/mutation-report.json")
    assert "made_up" not in output
    assert "named_4712" not in output + project.read("StrykerOutput/mutation-report.json")
    for file in [*project.root.glob("StrykerOutput/**/*"), *project.root.glob(".mutaflow/**/*")]:
        if file.is_file():
            assert b"made_up" not in (gzip.decompress if file.suffix == ".gz" else bytes)(file.read_bytes()), file


def test_a_failure_quotes_nothing_that_only_an_ignored_file_holds(tmp_path):
    tests = "def test_price():\n    assert price(2) == 14, read('.env')\n"
    files = {"tests/shop.toy": tests, ".gitignore": ".env", ".env": "customer=Lovelace\nZoë price\n"}
    project = Toy.create(tmp_path / "shop", SHOP | files)

    project.run("baseline", expect=0)

    report = json.loads(project.read("StrykerOutput/mutation-report.json"))
    reasons = [mutant.get("statusReason", "") for file in report["files"].values() for mutant in file["mutants"]]
    assert any("[…]=[…]\\n[…] price" in reason for reason in reasons), reasons
