"""Runs a GitHub workflow, as far as ours uses the language. Anything else is an error."""

import json
import re

import yaml
from ci.github_pulls import REPOSITORY
from ci.hosted import Hosted
from ci.loopback import TOKEN

_RESULTS = {True: "success", False: "failure", None: "skipped"}


class Context(dict):
    """As there, what is not set is empty."""

    def __getattr__(self, name):
        found = self.get(name, Context())
        return Context(found) if isinstance(found, dict) else found

    def __missing__(self, name):
        return ""


def evaluate(expression, names):
    python = expression.replace("&&", "and").replace("!cancelled", "always").replace(".artifact-id", "['artifact-id']")
    return eval(python, {"fromJSON": json.loads, "always": lambda: True, **names})


def filled(value, names):
    if isinstance(value, dict):
        return {key: filled(child, names) for key, child in value.items()}
    text = json.dumps(value) if isinstance(value, bool) else str(value)
    return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: str(evaluate(match[1], names) or ""), text)


def is_due(item, well, names):
    """A condition that names no status holds only while all is well."""
    condition = item.get("if", "True").strip("${ }")
    heeds_status = re.search(r"(always|failure|cancelled)\(\)", condition)
    return (well or heeds_status) and evaluate(condition, {**names, "failure": lambda: not well})


class GitHub(Hosted):
    NAME = "github"

    def run(self, ref):
        self.begin(ref)
        [file] = (self.origin.root / ".github/workflows").iterdir()
        workflow, build = yaml.safe_load(file.read_bytes()), self.build
        for name, job in workflow["jobs"].items():
            needs = [x] if isinstance(x := job.get("needs", []), str) else x
            names = {
                "needs": Context(
                    {x: {"result": _RESULTS[build.results[x]], "outputs": build.outputs[x]} for x in needs}
                ),
                "github": self._github(),
                "env": Context(filled(workflow["env"], {})),
            }
            build.outputs[name], build.results[name] = {}, None
            if is_due(job, all(build.results[needed] for needed in needs), names):
                legs = evaluate(job["strategy"]["matrix"][3:-2].strip(), names)["part"] if "strategy" in job else [0]
                assert legs, "an empty matrix is an error"
                ended = [self._job(name, job, {**names, "matrix": Context(part=leg)}) for leg in legs]
                build.results[name] = all(ended)
        return build

    def _github(self):
        event = "pull_request" if self.build.is_pull_request else "push"
        payload = {"pull_request": {"head": {"repo": {"full_name": REPOSITORY}}}}
        run = {"run_id": self.build.number, "run_attempt": 1}
        return Context(run, event_name=event, event=payload, repository=REPOSITORY, token=TOKEN)

    def _job(self, name, job, names):
        sources, temp = self.machine(f"{name}-{names['matrix'].part}")
        self._steps, well = Context(), True
        names |= {"steps": self._steps, "runner": Context(os="Linux", temp=temp)}
        for step in job["steps"]:
            succeeded, outputs = None, {}
            if is_due(step, well, names):
                step = filled(step, names)
                succeeded, outputs = self._script(step, sources, names) if "run" in step else self._use(step, sources)
                well &= succeeded
            self._steps[step.get("id")] = {"outcome": _RESULTS[succeeded], "outputs": outputs}
        self.build.outputs[name] = filled(job.get("outputs", {}), names)
        if name == "gate":
            self._published = self._steps.publish.outputs
        return well

    def _script(self, step, sources, names):
        temp = names["runner"].temp
        files = {name: temp / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        for file in files.values():
            file.write_text("")
        base = "main" if self.build.is_pull_request else ""
        env = {"GITHUB_ACTIONS": "true", "GITHUB_RUN_ID": self.build.number, "GITHUB_REF": self.build.ref}
        env |= {"GITHUB_BASE_REF": base, "RUNNER_TEMP": temp, **files, **names["env"], **step.get("env", {})}
        folder = sources / step.get("working-directory", ".")
        succeeded, _ = self.bash(step["run"], folder, filled(env, {}), "-eo", "pipefail")
        self.build.summary += files["GITHUB_STEP_SUMMARY"].read_text()
        return succeeded, dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())

    def _use(self, step, sources):
        inputs = step["with"]
        path = sources / inputs.get("path", ".")
        match step["uses"].removeprefix("actions/").partition("@")[0]:
            case "checkout":
                assert inputs["persist-credentials"] == "false"
                self.check_out(sources, inputs["fetch-depth"])
            case "cache/restore":
                self.restore(inputs["restore-keys"], path)
            case "cache/save":
                self.save(inputs["key"], path)
            case "upload-artifact":
                self.upload(inputs["name"], path, hidden=inputs.get("include-hidden-files") == "true")
                return True, {"artifact-id": inputs["name"]}
            case "download-artifact" if "artifact-ids" in inputs:
                self.download(inputs["artifact-ids"], path)
            case "download-artifact":
                self.download(inputs["name"], path) if "name" in inputs else self.download_all(inputs["pattern"], path)
            case other:
                assert other in ("setup-dotnet", "setup-node", "setup-python")
        return True, {}

    def result(self):
        return self._published
