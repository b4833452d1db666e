import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from itertools import chain
from pathlib import Path

import pytest
import yaml
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parent.parent
PACKAGES = {"src/mutaflow": "mutaflow", "stages": "mutaflow/stages", "templates": "mutaflow/templates"}
NAMES_ON_CONDA_FORGE = {"build>=1": "python-build>=1"}
RUNTIMES = ("python=", "nodejs=", "dotnet-sdk=", "dotnet-aspnetcore=", "actionlint=", "biome=", "pip")
LITTER = (
    "src/mutaflow/languages/dotnet/helpers/Probe/obj/project.assets.json",
    "src/mutaflow/languages/dotnet/helpers/Probe/bin/a.dll",
    "src/mutaflow/languages/dotnet/helpers/Probe/Probe.csproj.user",
    "src/mutaflow/languages/dotnet/helpers/.vs/state",
    "stages/__pycache__/a.pyc",
)


def test_the_two_lists_of_libraries_agree():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["dev"]]
    environment = yaml.safe_load((ROOT / "environment.yml").read_bytes())
    libraries = [each for each in environment["dependencies"] if not each.startswith(RUNTIMES)]
    assert sorted(libraries) == sorted(NAMES_ON_CONDA_FORGE.get(each, each) for each in wanted)


def test_each_library_has_a_lower_bound_and_those_whose_insides_we_use_have_an_upper_one():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = (listed for name, listed in project["optional-dependencies"].items() if name != "dev")
    bounds = dict(each.split(">=") for each in chain(project["dependencies"], *extras))
    assert {name for name in bounds if "<" in bounds[name]} >= {"anthropic", "doit", "msgspec", "openai", "wcmatch"}
    assert not SpecifierSet(f">={bounds['wcmatch']}").contains("10.0"), "glob.compile came in 10.1"


def test_the_environment_uses_conda_forge_alone():
    assert yaml.safe_load((ROOT / "environment.yml").read_bytes())["channels"] == ["conda-forge", "nodefaults"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of what a build reads, with the sdist and the wheel made from it."""
    folder = tmp_path_factory.mktemp("source")
    local = shutil.ignore_patterns("__pycache__", "bin", "obj", ".*", "*.user")
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / package, ignore=local)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    for path in LITTER:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).touch()
    subprocess.run([sys.executable, "-m", "build", "--no-isolation"], cwd=folder, check=True, capture_output=True)
    return folder


def files_of(source, package):
    files = (file for file in (source / package).rglob("*") if file.is_file())
    return [file.relative_to(source / package).as_posix() for file in files if not any(map(file.match, LITTER))]


@pytest.mark.engine
def test_the_wheel_holds_every_file_of_the_packages_and_no_build_output(source):
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == {f"{name}/{file}" for package, name in PACKAGES.items() for file in files_of(source, package)}
    assert {".py", ".cs", ".csproj", ".j2"} <= {Path(name).suffix for name in held}


@pytest.mark.engine
def test_the_sdist_holds_every_file_of_the_packages(source):
    with tarfile.open(next(source.glob("dist/*.tar.gz"))) as sdist:
        held = {name.partition("/")[2] for name in sdist.getnames()}
    assert held >= {f"{package}/{file}" for package in PACKAGES for file in files_of(source, package)}
