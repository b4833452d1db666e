import json
from types import SimpleNamespace

import pytest
from toy import Toy

from mutaflow.onboarding import ci_files


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        (None, ""),
        ({"url": "https://me:made-up@example.invalid/m.whl"}, "https://example.invalid/m.whl"),
        (
            {"url": "ssh://git@example.invalid/m", "vcs_info": {"vcs": "git", "commit_id": "1"}},
            "git+ssh://git@example.invalid/m@1",
        ),
    ],
)
def test_ci_installs_neither_a_bare_name_nor_an_address_with_a_password(tmp_path, monkeypatch, origin, source):
    installed = SimpleNamespace(read_text=lambda _: origin and json.dumps(origin))
    monkeypatch.setattr(ci_files, "distribution", lambda _: installed)
    assert ci_files.own_source(tmp_path) == source


@pytest.mark.parametrize("name", ["mutaflow", "Mutaflow==0.1.0", "mutaflow[openai]>=0"])
def test_a_bare_name_is_refused_on_the_command_line_too(tmp_path, name):
    project = Toy.create(tmp_path / "shop")
    assert "a stranger could register" in project.run("init", "--ci", "github", "--install", name, expect=3).output
    assert not (project.root / ".github").exists()


@pytest.mark.parametrize(
    ("remote", "is_a_server"),
    [
        ("https://acme@dev.azure.com/acme/shop/_git/shop", False),
        ("https://acme.visualstudio.com/shop/_git/shop", False),
        ("git@github.com:acme/shop.git", False),
        ("https://tfs.example.invalid/tfs/Main/shop/_git/shop", True),
        ("", False),
    ],
)
def test_azure_devops_server_is_known_by_the_remote(remote, is_a_server):
    assert ci_files.is_azure_devops_server(remote) is is_a_server


@pytest.mark.parametrize(
    ("pipeline", "stage"),
    [
        ("", "test"),
        ("stages: [build, test]", "test"),
        ("spec: {}\n---\nstages: [.pre, check, ship]\na: !reference [b, c]", "check"),
        ("stages: [", "test"),
        ("stages: 3", "test"),
    ],
)
def test_gitlabs_job_goes_into_a_stage_that_the_pipeline_has(pipeline, stage):
    assert ci_files.gitlab_stage(pipeline.encode()) == stage


@pytest.mark.parametrize(
    ("service", "lfs"), [("azure", 'lfs\n  type: boolean\n  default: "true"'), ("github", "lfs: true")]
)
def test_large_files_are_fetched_only_where_git_keeps_some(tmp_path, service, lfs):
    project = Toy.create(tmp_path / "shop")
    assert lfs not in project.run("init", "--ci", service, "--print", expect=0).output
    project.write("data/.gitattributes", "*.bin filter=lfs diff=lfs merge=lfs -text")
    assert lfs in project.run("init", "--ci", service, "--print", expect=0).output
