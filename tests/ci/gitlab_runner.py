"""Runs a GitLab pipeline, as far as our job uses the language. A branch other than main has a merge request."""

import json
import shutil
from string import Template

import yaml
from ci.hosted import Hosted


class GitLab(Hosted):
    NAME = "gitlab"

    def run(self, ref):
        self.begin(ref)
        [included] = yaml.safe_load((self.origin.root / ".gitlab-ci.yml").read_bytes())["include"]
        [(name, job)] = yaml.safe_load((self.origin.root / included["local"].lstrip("/")).read_bytes()).items()
        sources, home = self.machine(name)
        self.check_out(sources, job["variables"]["GIT_DEPTH"])
        env = {"HOME": str(home), **self._predefined(ref.removeprefix("refs/heads/")), **job["variables"]}
        for cache in job["cache"]:
            keys = [self._key(key, cache, env) for key in (cache["key"], *cache.get("fallback_keys", ()))]
            for saved in [saved for key in keys for known, saved in reversed(self.caches) if known == key][:1]:
                shutil.copytree(saved, sources / cache["paths"][0])

        script = "\n".join([*job["before_script"], *job["script"]])
        self.build.results[name], _ = self.bash(script, sources, env, "-eo", "pipefail")

        for cache in job["cache"]:
            if cache["when"] == "always" and (path := sources / cache["paths"][0]).exists():
                saved = shutil.copytree(path, self.folder / f"cache-{len(self.caches)}")
                self.caches.append((self._key(cache["key"], cache, env), saved))
        artifacts = job["artifacts"]
        assert (sources / artifacts["reports"]["junit"]).is_file(), self.build.log
        self.code_quality = json.loads((sources / artifacts["reports"]["codequality"]).read_bytes())
        self.last_run = json.loads((sources / artifacts["paths"][0] / "last-run.json").read_bytes())
        return self.build

    def _predefined(self, branch):
        base = self.origin.git("merge-base", "main", branch).strip()
        return {
            "GITLAB_CI": "true",
            "CI_PIPELINE_ID": str(self.build.number),
            "CI_COMMIT_REF_SLUG": branch,
            "CI_COMMIT_REF_PROTECTED": json.dumps(branch == "main"),
            **({"CI_COMMIT_BRANCH": branch} if branch == "main" else {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base}),
        }

    def _key(self, key, cache, env):
        """Protected branches have caches of their own, unless one says otherwise."""
        is_protected = env["CI_COMMIT_REF_PROTECTED"] == "true" and not cache.get("unprotect")
        return Template(key).substitute(env), is_protected
