"""What the stand-ins for the CI services share: a clone for each job, bash, and folders for caches and artifacts.

Scripts run in a real bash. Its `mutaflow` hands the call to this process, which saves starting Python each time.
"""

import os
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from toy import Toy

_CALL = "-- a call of mutaflow --\n"
_PROGRAMS = {
    "mutaflow": f'printf "%s\\0" "$PWD" "$@" >"$0.call"; env -0 >"$0.env"; echo "{_CALL.strip()}"; read -r x; exit $x',
    "python": 'echo "python was called with: $*"',
    "python3": 'mkdir -p "$3/bin" && cp "${0%3}" "$3/bin/"',  # python3 -m venv FOLDER
}


@dataclass
class Build:
    ref: str
    number: int
    results: dict = field(default_factory=dict)
    """By job: whether it succeeded, or None if it was skipped."""
    outputs: dict = field(default_factory=dict)
    calls: list = field(default_factory=list)
    """The arguments and the environment of each call of mutaflow."""
    log: str = ""
    summary: str = ""

    @property
    def is_pull_request(self):
        return self.ref.startswith("refs/pull/")

    @property
    def passed(self):
        return False not in self.results.values()

    @property
    def parts(self):
        return [arguments[2] for arguments, _ in self.calls if "--part" in arguments]


class Hosted:
    def __init__(self, origin, folder):
        self.origin, self.folder, self.builds, self.caches = origin, folder, 0, []
        self.history = []
        """The ref and the artifacts of each build."""
        self.env = {}
        """Further variables for every step."""
        (folder / "bin").mkdir(parents=True)
        for name, script in _PROGRAMS.items():
            (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / "bin" / name).chmod(0o755)

    def begin(self, ref):
        self.builds += 1
        self.build = Build(ref, self.builds)
        self.artifacts = self.folder / f"artifacts-{self.builds}"
        self.artifacts.mkdir()
        self.history.append((ref, self.artifacts))

    def machine(self, job):
        """Its folders for sources and for temporary files."""
        made = [self.folder / f"{self.builds}-{job}" / name for name in ("sources", "temp")]
        for folder in made:
            folder.mkdir(parents=True)
        return made

    def check_out(self, sources, depth):
        depth = int(depth) or 2**31 - 1  # git's word for all history
        clone = Toy(sources)
        clone.git("init", "--quiet")
        clone.git("fetch", "--quiet", f"--depth={depth}", self.origin.root.as_uri(), self.build.ref)
        clone.git("checkout", "--quiet", "FETCH_HEAD")

    def upload(self, name, path, hidden=True):
        """Raises, as the services do, if the name is taken."""
        (self.artifacts / name).mkdir()
        if path.is_file():
            shutil.copy(path, self.artifacts / name)
        elif hidden or not path.name.startswith("."):
            shutil.copytree(path, self.artifacts / name, dirs_exist_ok=True, copy_function=shutil.copyfile)

    def download(self, name, path):
        shutil.copytree(self.artifacts / name, path, dirs_exist_ok=True, copy_function=shutil.copyfile)

    def download_all(self, pattern, path):
        for artifact in self.artifacts.glob(pattern):
            self.download(artifact.name, path / artifact.name)

    def save(self, key, path):
        assert (self.build.ref, key) not in [cache[:2] for cache in self.caches], "a cache cannot be written twice"
        self.caches.append((self.build.ref, key, shutil.copytree(path, self.folder / f"cache-{len(self.caches)}")))

    def restore(self, prefix, path):
        """The newest of this branch's, else of main's."""
        for scope in (self.build.ref, "refs/heads/main"):
            if found := [saved for ref, key, saved in self.caches if ref == scope and key.startswith(prefix)]:
                shutil.copytree(found[-1], path, dirs_exist_ok=True, copy_function=shutil.copyfile)
                return

    def bash(self, script, cwd, env, *options):
        """Whether it succeeded, and what it printed."""
        env = {**os.environ, **self.env, **env, "PATH": f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        pipes, output = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}, ""
        with subprocess.Popen(["bash", *options, "-c", script], cwd=cwd, env=env, text=True, **pipes) as shell:
            for line in shell.stdout:
                if line == _CALL:
                    ended = self._mutaflow()
                    print(ended.code, file=shell.stdin, flush=True)
                output += ended.output if line == _CALL else line
        self.build.log += output
        return shell.returncode == 0, output

    def _mutaflow(self):
        cwd, *arguments = (self.folder / "bin/mutaflow.call").read_text().split("\0")[:-1]
        env = dict(entry.split("=", 1) for entry in (self.folder / "bin/mutaflow.env").read_text().split("\0")[:-1])
        self.build.calls.append((arguments, env))
        with mock.patch.dict(os.environ, clear=True):
            return Toy(Path(cwd)).run(*arguments, env={**env, "MUTAFLOW_CACHE": str(self.folder / "cache")})
