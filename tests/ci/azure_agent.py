"""Expands and runs an Azure pipeline, as far as our template uses the language. Anything else is an error."""

import json
import re
import shutil
from collections import defaultdict
from pathlib import Path
from types import MappingProxyType, SimpleNamespace

import yaml
from ci.hosted import Hosted
from ci.loopback import TOKEN

_EXPRESSION = re.compile(r"\$\{\{ (.*?) \}\}")
_FUNCTIONS = {
    "and_": lambda *values: all(values),
    "not_": lambda value: not value,
    "in_": lambda value, *among: value in among,
    "eq": lambda left, right: left == right,
    "ne": lambda left, right: left != right,
    "always": lambda: True,
    "canceled": lambda: False,
}
_RESULTS = {True: "Succeeded", False: "Failed", None: "Skipped"}


def evaluate(expression, names):
    return eval(re.sub(r"\b(and|not|in)\(", r"\1_(", expression), {**_FUNCTIONS, **names})


def expand(value, names):
    if isinstance(value, dict):
        return {key: expand(child, names) for key, child in value.items()}
    if isinstance(value, list):
        return [found for item in value for found in _items(item, names)]
    if not isinstance(value, str):
        return value
    if whole := re.fullmatch(r"\$\{\{ (\S+) \}\}", value):
        return str(found) if isinstance(found := evaluate(whole[1], names), int) else found
    return _EXPRESSION.sub(lambda match: str(evaluate(match[1], names)), value)


def _items(item, names):
    key = next(iter(item)) if isinstance(item, dict) else ""
    if loop := re.fullmatch(r"\$\{\{ each (\w+) in (.*) \}\}", key):
        return [
            found for element in evaluate(loop[2], names) for found in expand(item[key], {**names, loop[1]: element})
        ]
    if condition := re.fullmatch(r"\$\{\{ if (.*) \}\}", key):
        return expand(item[key], names) if evaluate(condition[1], names) else []
    return [expand(item, names)]


def stage_of(top, **parameters):
    [use] = yaml.safe_load((top / "azure-pipelines.yml").read_bytes())["stages"]
    template = yaml.safe_load((top / use["template"].lstrip("/")).read_bytes())
    defaults = {
        each["name"]: json.loads(each["default"]) if each["type"] == "boolean" else each["default"]
        for each in template["parameters"]
    }
    given = use["parameters"] | parameters
    assert given.keys() <= defaults.keys()
    return expand(template["stages"], {"parameters": SimpleNamespace(**defaults | given)})[0]


class Azure(Hosted):
    NAME = "azure"
    PARAMETERS = MappingProxyType({})

    def run(self, ref):
        self.begin(ref)
        stage, build = stage_of(self.origin.root, **self.PARAMETERS), self.build
        for job in stage["jobs"]:
            name, needs = job["job"], [x] if isinstance(x := job.get("dependsOn", []), str) else x
            seen = {x: SimpleNamespace(result=_RESULTS[build.results[x]], outputs=build.outputs[x]) for x in needs}
            names = {"dependencies": SimpleNamespace(**seen), "succeeded": _all_succeeded(build, needs)}
            build.outputs[name], build.results[name] = defaultdict(str), None
            if evaluate(job.get("condition", "succeeded()"), names):
                own = {key: evaluate(text[2:-1].strip(), names) for key, text in job.get("variables", {}).items()}
                matrix = job.get("strategy", {}).get("matrix")
                legs = (json.loads(evaluate(matrix[2:-1].strip(), names)) if matrix else {}) or {"": {}}
                ended = [self._job(job, leg, stage["variables"] | own | more) for leg, more in legs.items()]
                build.results[name] = all(ended)
        return build

    def _job(self, job, leg, variables):
        sources, temp = self.machine(job["job"] + leg)
        self._variables = defaultdict(str, self._predefined(sources, temp))
        self._variables.update(self._filled(variables))
        self._sources, self._to_save, self._outputs = sources, [], self.build.outputs[job["job"]]
        well = [True]
        names = {"variables": self._variables, "succeeded": lambda: all(well), "failed": lambda: not all(well)}
        for step in job["steps"]:
            if evaluate(step.get("condition", "succeeded()"), names):
                well.append(self._script(self._filled(step)) if "bash" in step else self._task(self._filled(step)))
        for key, path in self._to_save if all(well) else ():
            self.save(key, path)
        return all(well)

    def _predefined(self, sources, temp):
        return {
            "TF_BUILD": "True",
            "Agent.OS": "Linux",
            "Agent.TempDirectory": str(temp),
            "Build.BuildId": str(self.build.number),
            "Build.Reason": "PullRequest" if self.build.is_pull_request else "IndividualCI",
            "Build.SourceBranch": self.build.ref,
            "Build.SourcesDirectory": str(sources),
            "System.DefinitionId": "1",
            "System.TeamProjectId": "project-id",
            "System.JobAttempt": "1",
            "System.StageAttempt": "1",
            **({"System.PullRequest.TargetBranch": "refs/heads/main"} if self.build.is_pull_request else {}),
        }

    def _filled(self, value):
        if isinstance(value, dict):
            return {key: self._filled(child) for key, child in value.items()}
        known = {**self._variables, "System.AccessToken": TOKEN}
        return re.sub(r"\$\(([\w.]+)\)", lambda match: known[match[1]], str(value))

    def _script(self, step):
        env = {name.upper().replace(".", "_"): text for name, text in self._variables.items()} | step.get("env", {})
        succeeded, output = self.bash(step["bash"], step.get("workingDirectory", self._sources), env)
        for command, properties, text in re.findall(r"##vso\[([\w.]+) ?(.*?)\](.*)", output):
            assert "target" not in step or command in ("task.setvariable", "task.setprogress", "task.logissue")
            if command == "task.setvariable":
                name = f"{step['name']}.{re.fullmatch(r'variable=(.*);isOutput=true;?', properties)[1]}"
                self._outputs[name] = self._variables[name] = text
            elif command == "task.uploadsummary":
                self.build.summary += Path(text).read_text()
        return succeeded

    def _task(self, step):
        match step.get("checkout") or step["task"], step.get("inputs"):
            case "self", _:
                self.check_out(self._sources, step["fetchDepth"])
            case "Cache@2", inputs:
                self.restore(inputs.get("restoreKeys", inputs["key"]), Path(inputs["path"]))
                self._to_save.append((inputs["key"], Path(inputs["path"])))
            case "DownloadPipelineArtifact@2", {"artifactName": name, "targetPath": path}:
                self.download(name, Path(path))
            case "DownloadPipelineArtifact@2", {"itemPattern": pattern, "targetPath": path}:
                self.download_all(pattern.removesuffix("/**"), Path(path))
            case "DownloadBuildArtifacts@1", {"branchName": ref, "artifactName": name, "downloadPath": path}:
                for artifact in [found for built, found in self.history[:-1] if built == ref][-1:]:
                    shutil.copytree(artifact / name, Path(path, name))
            case "DownloadBuildArtifacts@1", {"artifactName": name, "downloadPath": path}:
                self.download(name, Path(path, name))
            case "DownloadBuildArtifacts@1", {"itemPattern": pattern, "downloadPath": path}:
                self.download_all(pattern.removesuffix("/**"), Path(path))
            case (_, {"artifact": name, "targetPath": path}) | (_, {"ArtifactName": name, "PathtoPublish": path}):
                self.upload(name, Path(path))
            case "PublishTestResults@2", inputs:
                assert Path(inputs["searchFolder"], inputs["testResultsFiles"]).is_file()
            case other, _:
                assert other in ("none", "UseDotNet@2", "UseNode@1", "UsePythonVersion@0")
        return True

    def result(self):
        return {key.removeprefix("publish."): text for key, text in self.build.outputs["merge"].items()}


class AzureServer(Azure):
    """It has no caches and no pipeline artifacts."""

    PARAMETERS = MappingProxyType({"server": True})

    def _task(self, step):
        assert not re.search("Cache|PipelineArtifact", step.get("task", ""))
        return super()._task(step)


def _all_succeeded(build, jobs):
    return lambda: all(build.results[job] for job in jobs)
