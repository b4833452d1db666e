"""Makes a workspace ready for one invocation, and says how to start it."""

from mutaflow.languages.js import copies, workspaces
from mutaflow.languages.js.config import FRAMEWORKS, PLUGIN_FOLDER, Config, config_of
from mutaflow.languages.js.guards import NOT_LOADED
from mutaflow.languages.js.installed import installed_for
from mutaflow.languages.js.invocation import Launch
from mutaflow.languages.js.links import in_workspace, plugin_entry
from mutaflow.languages.js.options import OURS, Mode, official_plugins, options_for, other_plugins, uses_related
from mutaflow.languages.js.sources import left_out, mutate_option, sources_of
from mutaflow.languages.js.warm import can_keep_threads
from mutaflow.languages.protocol import Job
from mutaflow.system.run import Run
from mutaflow.system.workspace import Workspace, workspace

_VM_MODULES = "--experimental-vm-modules"


def launch_for(run: Run, job: Job, name: str, mode: Mode) -> Launch:
    tree, target = run.tree, job.target
    installed = installed_for(run, target)
    config = config_of(run, target).placed(workspace(tree, name).top)
    sources = sources_of(tree, target, config)
    space = _synced(run, job, name, config, list(sources))
    options = options_for(config, mode, carriers=bool(job.carriers), extras=job.is_for_extras)
    chosen = {path: () if job.carriers else sources.get(path, ()) for path in job.files}
    options["mutate"] = mutate_option(space.root.as_posix(), chosen, tree.files.keys() - chosen.keys())
    options["concurrency"] = run.workers
    # Our own watch for silence ends a run that hangs.
    options["dryRunTimeoutMinutes"] = max(2 * config.number("dryRunTimeoutMinutes", 5), target.max_silence / 60)
    if config.runner == "jest" and _VM_MODULES in installed.packages.project.scripts.get("test", ""):
        options.setdefault("testRunnerNodeArgs", [_VM_MODULES])
    entries = [plugin_entry(run, installed, space, each) for each in official_plugins(config, options["checkers"])]
    order: dict[str, object] = {"repeat": mode.repeat, "everyTest": mode.every_test, "notLoaded": NOT_LOADED}
    if config.runner in FRAMEWORKS and (entry := entries.pop(0)):
        related = uses_related(config) and not mode.every_test
        warm = not mode.patient and can_keep_threads(run, target)
        order["runner"] = {"name": config.runner, "url": entry.as_uri(), "related": related, "warm": warm}
    options["plugins"] = [*(str(entry) for entry in entries if entry), *other_plugins(config)]
    if target.ignore_calls and not job.carriers:
        order["ignoreCalls"] = target.ignore_calls
        options["ignorers"] = [*config.words("ignorers"), OURS]
        options["plugins"].append(str(PLUGIN_FOLDER / "ignore-calls.mjs"))
    options["appendPlugins"] = [str(PLUGIN_FOLDER / "plugin.mjs")]
    cwd = workspaces.project_folder(space, target)
    core = in_workspace(run, installed, space, installed.core)
    return Launch(core, space, cwd, options, order, run.log(target.name), target.max_silence)


def _synced(run: Run, job: Job, name: str, config: Config, sources: list[str]) -> Workspace:
    tree, target = run.tree, job.target
    built = copies.built_files(tree, installed_for(run, target).packages, sources)
    overlay = copies.with_tripwire(tree, built, workspace(tree, name))
    for path, text in job.carriers.items():
        # A comment that disables mutants would disable the carriers too. Its length must stay.
        overlay[path] = text.value.replace("Stryker disable", "Stryker-disable").encode("utf-8", "replace")
    space = workspaces.prepared(run, target, name, overlay)
    # Stryker works in place here, so what it would not copy into a sandbox has to go.
    for path in left_out(tree, target, config):
        (space.root / path).unlink()
    return space
