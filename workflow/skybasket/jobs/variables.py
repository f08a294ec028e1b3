"""Fills in the environment variables that a job file names as `${NAME}`."""

import os
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

VARIABLE = r"\$\{(\w+)\}"
SECRET_NAMES = "PASS|PWD|SECRET|TOKEN|KEY"


@dataclass
class Variables:
    missing: list[str] = field(default_factory=list)
    secrets: list[str] = field(default_factory=list)  # Values that no message may show.

    def filled(self, value: Any, key: str = "") -> Any:
        """A part of the file, also with underscores for the dashes in its keys."""
        if isinstance(value, dict):
            return {name.replace("-", "_"): self.filled(member, name) for name, member in value.items()}
        if isinstance(value, list):
            return [self.filled(member, key) for member in value]
        if isinstance(value, str):
            return re.sub(VARIABLE, lambda match: self._value(match, in_url=key == "url"), value)
        return value

    def _value(self, match: re.Match[str], in_url: bool) -> str:
        """In a URL, a user, a password or a parameter is escaped, so that any character may be in it."""
        name, before, after = match[1], match.string[: match.start()], match.string[match.end() :]
        if name not in os.environ:
            self.missing.append(name)
        value = written = os.environ.get(name, "")
        is_login = in_url and re.search(r"://[^/@]*$", before) and re.match(r"[^/]*@", after)
        is_password = is_login and re.search(r"://[^/@]*:[^/@]*$", before)
        if is_password or (in_url and re.search(r"[?&]\w+=[^&]*$", before)):
            written = quote(value, safe="")
        elif is_login:
            written = quote(value, safe=":")  # It may be both, as user:password.
        if value and (is_password or re.search(SECRET_NAMES, name.upper())):
            self.secrets += [written, value]
        return written
