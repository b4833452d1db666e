"""What the compiler said of each member, kept until a token changes that the member can reach. A cache."""

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mutaflow.core.target_model import TargetModel
from mutaflow.languages.dotnet.extras.source import Member
from mutaflow.system import lock, own_code
from mutaflow.system.files import digest, digest_of, make_ignored_folder, write_atomically
from mutaflow.system.run import Run

_SPARE_ENTRIES = 2000
"""Beyond those in use, to switch branches and back."""


def remembered(
    run: Run,
    target_model: TargetModel,
    topic: str,
    questions: Mapping[Member, object],
    find: Callable[[Sequence[Member]], Mapping[Member, Any]],
) -> dict[Member, Any]:
    """The answer to each member's question. Both are JSON that holds no offset. `find` gets those with none yet."""
    context = digest_of([own_code.digest(), target_model.state.context])
    keys = {member: digest_of([context, _reach(target_model, member), asked]) for member, asked in questions.items()}
    file = run.state / f"csharp-{topic}-{digest(target_model.target.name)[:8]}.z"
    with lock.for_threads(file):
        entries = _load(file)
        if missing := [member for member, key in keys.items() if key not in entries]:
            entries |= {keys[member]: answer for member, answer in find(missing).items()}
            used = {key: entries.pop(key) for key in dict.fromkeys(keys.values())}
            entries = used | dict(list(entries.items())[:_SPARE_ENTRIES])
            make_ignored_folder(run.state)
            write_atomically(file, zlib.compress(json.dumps(entries).encode(), 1))
    return {member: entries[key] for member, key in keys.items()}


def _reach(target_model: TargetModel, member: Member) -> object:
    source, program = member.source, target_model.program
    nodes = {program.node_at(source.file, token.span) for token in member.tokens}
    declarations = sorted((program.nodes[node].name, target_model.reach[node]) for node in nodes)
    return source.file, declarations, [source.text.cut(token.span) for token in member.tokens]


def _load(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(zlib.decompress(file.read_bytes())))
    except (OSError, ValueError, TypeError, zlib.error):
        return {}
