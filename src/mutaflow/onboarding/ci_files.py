"""The files that `init --ci` writes."""

import json
import posixpath
import re
import shlex
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

from mutaflow.languages import ENGINES, engine_for
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.system import git
from mutaflow.system.files import digest
from mutaflow.system.tree import Tree, find_top

SERVICES = ("azure", "github", "gitlab")
MODES = {"full": ("mutate", "verify"), "changed": ("changed",)}
"""The stages that the jobs run in each mode."""
AZURE_STAGE = "azure-pipelines-mutaflow.yml"
_HOSTED_BY_MICROSOFT = re.compile(r"[/@.](dev\.azure|visualstudio)\.com[:/]", re.IGNORECASE)
_BARE_NAME = re.compile(r"mutaflow\s*(\[[^]]*\])?\s*([=<>!~;(].*)?", re.IGNORECASE)
_TO_COMPARE = "With --print, this shows what a new one would hold."


@dataclass(frozen=True)
class CiFile:
    path: Path
    text: str
    if_kept: str
    """The advice to give if the file exists already."""


@dataclass(frozen=True)
class CiSetup:
    files: Sequence[CiFile]
    """The files to write. The one with the jobs is first."""
    notes: Sequence[str]


def setup(
    service: str,
    tree: Tree,
    targets: Sequence[Target],
    stages: Mapping[str, str],
    install: str | None,
    mode: str = "full",
) -> CiSetup:
    """The files for a CI service. `stages` has the name of a stage for each `uses`."""
    _require_stages(stages, mode)
    _require_no_bare_name(install or "")
    top = find_top(tree.root)
    folder = tree.root.relative_to(top).as_posix()
    source = own_source(top) if install is None else install
    name = _name(folder)
    render = partial(
        _render,
        name=name,
        folder=folder,
        branch=_main_branch(top),
        install=source,
        mode=mode,
        has_submodules=(top / ".gitmodules").exists(),
        uses_lfs=_uses_lfs(tree),
        **{uses: shlex.quote(stages.get(uses, uses)) for run in MODES.values() for uses in run},
        **_tools(tree, targets),
    )
    setting = "MUTAFLOW_INSTALL"
    if service == "github":
        files = [CiFile(top / ".github/workflows" / f"{name}.yml", render("github_workflow"), _TO_COMPARE)]
    elif service == "gitlab":
        files = _gitlab_files(render, top, name)
    else:
        setting, files = "the parameter `install`", _azure_files(render, top, tree.root)
    if source or install is not None or files[0].path.exists():
        return CiSetup(files, [])
    note = (
        "this mutaflow came from a folder, file or index that CI may not reach. "
        f"Unless its machines have mutaflow, set {setting} to a git+ address, "
        "or to a wheel in the repository."
    )
    return CiSetup(files, [note])


def _azure_files(render: Callable[..., str], top: Path, root: Path) -> list[CiFile]:
    stage = root / AZURE_STAGE
    template = _quoted(f"/{stage.relative_to(top).as_posix()}")
    usage = f"stages:\n- template: {template}\n  parameters:\n    parts: 4"
    remote = git.output_of(top, "remote", "get-url", "origin")
    return [
        CiFile(stage, render("azure_stage", usage=usage, is_on_a_server=is_azure_devops_server(remote)), _TO_COMPARE),
        CiFile(top / "azure-pipelines.yml", render("azure_pipeline", usage=usage), _to_add("stage", usage)),
    ]


def _gitlab_files(render: Callable[..., str], top: Path, name: str) -> list[CiFile]:
    job, pipeline = f".gitlab/{name}.yml", top / ".gitlab-ci.yml"
    usage = f"include:\n- local: /{job}"
    stage = gitlab_stage(pipeline.read_bytes() if pipeline.is_file() else b"")
    slug = re.sub("[^a-z0-9]", "-", _main_branch(top).lower())[:63].strip("-")  # as CI_COMMIT_REF_SLUG
    return [
        CiFile(top / job, render("gitlab_job", usage=usage, stage=stage, branch_slug=slug), _TO_COMPARE),
        CiFile(pipeline, render("gitlab_pipeline", usage=usage), _to_add("job", usage)),
    ]


def _to_add(what: str, usage: str) -> str:
    return f"If it lacks the {what}, add this to it:\n\n{textwrap.indent(usage, '  ')}\n"


def is_azure_devops_server(remote: str) -> bool:
    """Whether git's remote is a repository of Azure DevOps on a team's own server."""
    return "/_git/" in remote and not _HOSTED_BY_MICROSOFT.search(remote)


def gitlab_stage(pipeline: bytes) -> str:
    """A stage that this .gitlab-ci.yml has, since GitLab refuses a job in any other."""
    import yaml

    try:  # this loader builds only texts, lists and mappings, and passes over GitLab's own tags
        documents = list(yaml.load_all(pipeline, yaml.BaseLoader))
    except yaml.YAMLError:
        documents = []
    listed = documents[-1].get("stages") if documents and isinstance(documents[-1], dict) else None
    stages = [stage for stage in listed if isinstance(stage, str)] if isinstance(listed, list) else []
    usable = [stage for stage in stages if stage not in (".pre", ".post")]
    return "test" if not usable or "test" in usable else usable[0]


def _uses_lfs(tree: Tree) -> bool:
    attributes = (path for path in tree.files if posixpath.basename(path) == ".gitattributes")
    return any(b"filter=lfs" in tree.read(path) for path in attributes)


def _require_stages(stages: Mapping[str, str], mode: str) -> None:
    for uses in MODES[mode]:
        if uses not in stages:
            what = f"pipeline.yaml has no stage that uses `{uses}`, which the CI jobs run"
            raise UsageError(what, "Add one: `mutaflow init --print` shows a whole pipeline.")


def _require_no_bare_name(install: str) -> None:
    if _BARE_NAME.fullmatch(install.strip()):
        raise UsageError(
            f'--install "{install}" would ask the public index, where a stranger could register that name',
            "Give a git+ address, the address of a wheel in your own feed, or the path of a wheel in the repository.",
        )


def _tools(tree: Tree, targets: Sequence[Target]) -> dict[str, Sequence[str]]:
    """The versions of each toolchain that the CI machine must set up."""
    tools: dict[str, Sequence[str]] = {}
    for engine in ENGINES:
        own_targets = [target for target in targets if target.engine == engine]
        tools.update(engine_for(engine).ci_tools(tree, own_targets))
    return tools


def _name(folder: str) -> str:
    """A name for the pipeline.yaml in this folder, in the letters that Azure allows a stage."""
    if folder == ".":
        return "mutaflow"
    plain = re.sub(r"[^A-Za-z0-9]+", "_", folder).strip("_")
    is_usable = folder.isascii() and 0 < len(plain) <= 60
    return f"mutaflow_{plain if is_usable else digest(folder)[:8]}"


def _main_branch(top: Path) -> str:
    if remote := git.output_of(top, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
        return remote.removeprefix("refs/remotes/origin/")
    return next((name for name in ("main", "master") if git.output_of(top, "show-ref", name)), "main")


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _render(template: str, /, **values: object) -> str:
    """Renders a template. Its tags have square brackets, as the services use the curly ones."""
    import jinja2

    environment = jinja2.Environment(
        block_start_string="[%",
        block_end_string="%]",
        variable_start_string="[[",
        variable_end_string="]]",
        comment_start_string="[#",
        comment_end_string="#]",
        loader=jinja2.PackageLoader("mutaflow.templates", "ci"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quoted"] = _quoted
    return environment.get_template(f"{template}.yml.j2").render(values)


def own_source(top: Path) -> str:
    """The address from which pip installed this very mutaflow.

    It is empty if CI cannot reach that. A bare name will not do, as it might be a stranger's.
    """
    from urllib.request import url2pathname

    origin = json.loads(distribution("mutaflow").read_text("direct_url.json") or "{}")
    if not origin:
        return ""
    url = str(origin["url"])
    address = urlsplit(url)
    if address.scheme == "file":
        path = Path(url2pathname(address.path)).resolve()
        if not path.is_relative_to(top):
            return ""
        return f"./{path.relative_to(top).as_posix()}".removesuffix("/.")
    # The address goes into a file that is to be committed.
    if address.password or (address.username and address.scheme.startswith("http")):
        url = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{url}#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else url
