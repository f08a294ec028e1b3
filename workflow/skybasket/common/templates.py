"""The one place where users' text is put into HTML and SVG. Whatever a template is given is escaped."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jinja2


@functools.cache
def _environment(package: str) -> jinja2.Environment:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(f"skybasket.{package}"), autoescape=True, undefined=jinja2.StrictUndefined,
        trim_blocks=True, lstrip_blocks=True,
    )  # fmt: skip
    environment.filters["grouped"] = "{:,}".format
    return environment


def template(package: str, name: str) -> jinja2.Template:
    """A file in the package's folder `templates`."""
    return _environment(package).get_template(name)
