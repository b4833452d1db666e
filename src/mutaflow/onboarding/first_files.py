"""The text of the files that `init` writes."""

import math
import re
from collections.abc import Mapping, Sequence

from mutaflow.model.config import Explained, Target


def pipeline_yaml(
    targets: Sequence[Target], min_score: float | None = None, extras: Mapping[str, object] | None = None
) -> str:
    return _render("init_pipeline.yaml.j2", targets=targets, min_score=min_score, extras=extras)


def dodo_py() -> str:
    return _render("init_dodo.py.j2")


def _render(template: str, **values: object) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mutaflow.templates", ""),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["yaml"] = _as_yaml
    return environment.get_template(template).render(values)


def _as_yaml(value: object) -> str:
    """On one line, and written so that neither YAML nor Jinja2 reads it as anything else."""
    import yaml

    class Dumper(yaml.SafeDumper):
        def represent_text(self, text: str) -> yaml.ScalarNode:
            text = re.sub(r"\{(?=[{%#])", "{{ '{' }}", text) if "{{" in text or "{%" in text else text
            is_plain = text.isprintable() and not any(mark in text for mark in "*![{ ")
            return self.represent_scalar("tag:yaml.org,2002:str", text, None if is_plain else '"')

    for kind in (str, Explained):
        Dumper.add_representer(kind, Dumper.represent_text)
    listed = yaml.dump([value], Dumper=Dumper, default_flow_style=True, allow_unicode=True, width=math.inf)
    return listed.strip()[1:-1]
