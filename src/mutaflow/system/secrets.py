"""Secret values, and the mask that keeps them out of everything that we print, store or send.

A value is a secret if its name says so, or if it is the password in a URL or a connection string.
Values come from the environment, and from the git-ignored files that a workspace holds.
"""

import base64
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

from mutaflow.system.files import write_atomically
from mutaflow.system.walk import SCRIPT_SUFFIXES

_SHORTEST = 6
"""The length of the shortest secret. Local servers take a dummy, such as "x" or "none"."""
_SHORTEST_PART = 12
"""The shortest start or end of a secret that is masked too. Test frameworks cut long values."""
_SECRET_WORDS = re.compile(
    r"PASSW(OR)?D|PASSPHRASE|SECRET|TOKEN(?!IZ|S)|CREDENTIAL|(API|ACCESS|PRIVATE|ACCOUNT)KEY"
    r"|(^|_)(KEY|PASS|PW|PAT|AUTH|AUTHORIZATION|SAS|SALT|JWT|BEARER|COOKIE|WEBHOOK)(_|$)|_PWD(_|$)"
)
_ABOUT_A_SECRET = re.compile(
    r"_(FILE|PATH|DIR|SOCK|HOST|HEADER"  # where it is
    r"|NAME|USER|USERNAME|TYPE|MODE|METHOD|ENABLED|LENGTH)$"
)
_NO_SECRET_NAMES = re.compile(r"GIT_CONFIG_KEY_\d+")
_EMBEDDED = re.compile(
    r"://[^\s/:@]*:(?P<address>[^\s/]+)@|://(?P<user>[\w-]{20,})@"
    r"|(?:password|pwd|key|secret|token|signature|\bsig)\s*=\s*(?P<setting>[^\s;&\"'][^;&\"'\n]*)",
    re.IGNORECASE,
)
_ASSIGNMENT = re.compile(
    r"""\b(?P<name>[A-Za-z_][\w-]{0,80})["']?[ \t]*[:=][ \t]*@?"""
    r"""(?:(?P<quote>["'`])(?P<quoted>.*?)(?P=quote)"""
    r"""|(?P<bare>[^\s"'`(){}\[\],;]+)[ \t]*(?:\#.*)?$)""",
    re.MULTILINE,
)
_XML_SETTING = re.compile(r'\b(?:key|name)="([^"]*)"\s+(?:value|connectionString)="([^"]*)"')
_SETTINGS = (
    re.compile(
        r"""^[ \t]*(?:export )?([\w.-]{1,80})[ \t]*[:=][ \t]*([^\s"'`{\[](?:(?![ \t]\#).)*)""",
        re.MULTILINE,
    ),
    _XML_SETTING,
    re.compile(r"<([\w.]+)>([^<]*)</"),
)
"""A name and its value outside code: the rest of a line, XML attributes and an XML element."""
_PRIVATE_KEY = re.compile(r"PRIVATE KEY-----([^-]*)-----END")
_LOCK_FILE = re.compile(r"[.-]lock\b")
_LIKE_A_TOKEN = re.compile(
    r"""(?<=["'`=>])(?=(?:[A-Za-z_+=-]*\d){3})(?=[\w+=-]*[A-Za-z])[\w+=-]{16,}(?=["'`<]|\s*$)""",
    re.MULTILINE,
)
_LIKE_A_NAME = re.compile(r"[A-Za-z_.]+")
_CODE = (*SCRIPT_SUFFIXES, ".cs", ".fs", ".vb", ".razor")
_from_files: dict[str, str] = {}


def masked(text: str) -> str:
    """The text with `[NAME]` in the place of each secret. For many texts, `masker` is quicker."""
    return masker()(text)


def masker() -> Callable[[str], str]:
    """A function like `masked`, for the secrets that are known now."""
    return _masker((*_from_files.copy().items(), *_of_environment()))


def words_of_masks() -> set[str]:
    """The words that stand in the place of the secrets of files."""
    return {word for name in _from_files.copy().values() for word in re.findall(r"\w+", name)}


def masked_variables() -> dict[str, str]:
    """Each variable that holds a secret, with a value that does not."""
    mask = masker()
    return {name: mask(os.environ[name]) for _, name in _of_environment()}


def learn_from(text: str, file: str) -> None:
    """Learns the secrets of a git-ignored file, which a failing test may quote."""
    if _LOCK_FILE.search(os.path.basename(file)):  # its checksums look like tokens
        return
    text, is_code = text.replace("\r", ""), file.endswith(_CODE)
    found = dict.fromkeys(_LIKE_A_TOKEN.findall(text), f"a value from {file}")
    settings = [("PRIVATE_KEY", key) for key in _PRIVATE_KEY.findall(text)]
    if not is_code:
        settings += [setting for pattern in _SETTINGS for setting in pattern.findall(text)]
    if len(text.split()) == 1:  # a file such as secrets/db_password
        settings.append((os.path.basename(file), text))
    for match in _ASSIGNMENT.finditer(_XML_SETTING.sub("", text)):  # there, `key` names a setting
        value = match["quoted"] or match["bare"] or ""
        # Generated code is full of `token: string`, `password: "password"` and `key: "users.list"`.
        if not (is_code and (match["bare"] or _LIKE_A_NAME.fullmatch(value))):
            settings.append((match["name"], value))
    for name, value in settings:
        found.update(dict.fromkeys(_secrets_in(name, value), name))
    _from_files.update(found)


def _of_environment() -> list[tuple[str, str]]:
    variables = os.environ.items()
    return [(secret, name) for name, value in variables for secret in _secrets_in(name, value)]


@lru_cache(maxsize=4096)
def _secrets_in(name: str, value: str) -> tuple[str, ...]:
    value = value.strip()
    embedded = _EMBEDDED.finditer(value)
    found = [(match["address"] or match["user"] or match["setting"]).strip() for match in embedded]
    is_a_path = os.path.isabs(value) and os.path.exists(value)
    if _is_secret_name(name) and not is_a_path:
        lines = (line.strip() for line in value.splitlines())
        found += [value, *(line for line in lines if len(line) >= _SHORTEST_PART)]
    return tuple(secret for secret in dict.fromkeys(found) if len(secret) >= _SHORTEST)


@cache
def _is_secret_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]", "_", name).upper()
    if _ABOUT_A_SECRET.search(words) or _NO_SECRET_NAMES.match(words):
        return False
    return bool(_SECRET_WORDS.search(words))


@lru_cache(maxsize=1)
def _masker(known: tuple[tuple[str, str], ...]) -> Callable[[str], str]:
    labels = {spelling: f"[{name}]" for secret, name in known for spelling in _spellings(secret)}
    longest_first = sorted(labels, key=len, reverse=True)
    long = [secret for secret in longest_first if len(secret) > _SHORTEST_PART]

    def mask(text: str) -> str:
        for secret in longest_first:
            text = text.replace(secret, labels[secret])
        for secret in long:
            if secret[:_SHORTEST_PART] in text:
                text = _without_starts(text, secret, labels[secret])
            if secret[-_SHORTEST_PART:] in text:
                text = _without_starts(text[::-1], secret[::-1], labels[secret][::-1])[::-1]
        return text

    return mask


def _spellings(secret: str) -> Iterator[str]:
    data = secret.encode("utf-8", "surrogateescape")
    yield from (secret, json.dumps(secret)[1:-1], quote(data, safe=""), quote_plus(data))
    yield base64.b64encode(data).decode().rstrip("=")
    if len(plain := unquote(secret)) >= _SHORTEST:
        yield plain


def _without_starts(text: str, secret: str, label: str) -> str:
    """The text with the label in the place of each long start of the secret."""
    first, *others = text.split(secret[:_SHORTEST_PART])
    rest = secret[_SHORTEST_PART:]
    tails = (piece[len(os.path.commonprefix([piece, rest])) :] for piece in others)
    return label.join([first, *tails])


# CI uploads the logs of tools, so a tool's output is masked on its way there.


@contextmanager
def masked_log(log: Path) -> Iterator[Callable[[str], None]]:
    """Gives a function that adds a piece of a tool's output to the log.

    It writes whole lines only, since a piece may end in the middle of a secret.
    """
    log.parent.mkdir(parents=True, exist_ok=True)
    mask, unfinished = masker(), ""
    with log.open("ab", buffering=0) as file:

        def add(piece: str) -> None:
            nonlocal unfinished
            lines, line_break, unfinished = (unfinished + piece).rpartition("\n")
            file.write(mask(lines + line_break).encode(errors="replace"))

        try:
            yield add
        finally:
            file.write(mask(unfinished).encode(errors="replace"))


def mask_log(log: Path) -> None:
    """Masks a log that a tool wrote itself. It is read a line at a time, as it may be large."""
    mask = masker()
    with log.open(encoding="utf-8", errors="replace", newline="") as file:
        if all(mask(line) == line for line in file):
            return

    def lines() -> Iterator[str]:
        with log.open(encoding="utf-8", errors="replace", newline="") as file:
            yield from map(mask, file)

    write_atomically(log, lines())
