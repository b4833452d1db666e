"""What a CI machine must set up for these targets, read from the repository's own files."""

import json
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit


def own_source(top: Path) -> str:
    """Where pip got this very mutaflow. Empty if CI cannot get it there: a bare name might be a stranger's package."""
    from urllib.request import url2pathname

    origin = json.loads(distribution("mutaflow").read_text("direct_url.json") or "{}")
    if not origin:
        return ""
    address = urlsplit(url := str(origin["url"]))
    if address.scheme == "file":
        path = Path(url2pathname(address.path)).resolve()
        return f"./{path.relative_to(top).as_posix()}".removesuffix("/.") if path.is_relative_to(top) else ""
    if address.password or (address.username and address.scheme.startswith("http")):  # the file is to be committed
        url = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{url}#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else url
