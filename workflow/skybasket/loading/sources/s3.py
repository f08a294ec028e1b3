"""Objects at s3:// paths. Credentials come from AWS's usual variables, files and roles, and never from a path."""

import fnmatch
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from skybasket.common.errors import InputError, SkybasketError

SCHEME = "s3://"
PATIENCE = 30  # Seconds. By itself, pyarrow gives up on a server that is silent for three.
SECRETS = ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_ACCESS_KEY_ID")


def is_s3(place: Any) -> bool:
    return isinstance(place, str) and place.startswith(SCHEME)


def located(place: str) -> str:
    """The one way to write a path, here or there."""
    return place.rstrip("/") if is_s3(place) else os.path.realpath(place)


def check(place: str) -> None:
    """The message does not repeat the path, which may hold a secret."""
    if re.match(r"s3://[^/]*[:@]|.*\?.*=", place):
        raise InputError(
            "An s3:// path names only a bucket and a key. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and for "
            "another server than Amazon's AWS_ENDPOINT_URL."
        )


def endpoint() -> str | None:
    return os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")


def region() -> str | None:
    """Without one, Amazon is asked for a bucket's, which makes no sense for another server."""
    named = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    return named or ("us-east-1" if endpoint() else None)


def masked(message: str) -> str:
    for secret in filter(None, map(os.environ.get, SECRETS)):
        message = message.replace(secret, "***")
    return message


@contextmanager
def _connected(place: str) -> Iterator[Any]:
    import pyarrow.fs

    try:
        its_region = region() or pyarrow.fs.resolve_s3_region(_key(place).partition("/")[0])
        yield pyarrow.fs.S3FileSystem(
            endpoint_override=endpoint(), region=its_region, connect_timeout=PATIENCE, request_timeout=PATIENCE
        )
    except (OSError, pyarrow.ArrowException) as error:
        raise SkybasketError(masked(f"Could not read {place}, and nothing was changed: {error}")) from None


def _key(place: str) -> str:
    return place.removeprefix(SCHEME).rstrip("/")


def is_file(place: str) -> bool:
    with _connected(place) as server:
        return server.get_file_info(_key(place)).is_file


def files_below(place: str) -> list[Any]:
    """As pyarrow's `FileInfo`s, in order."""
    from pyarrow.fs import FileSelector

    with _connected(place) as server:
        found = server.get_file_info(FileSelector(_key(place), allow_not_found=True, recursive=True))
    return sorted((one for one in found if one.is_file), key=lambda one: one.path)


def matches(pattern: str) -> list[str]:
    """The paths that one with * in it stands for. No shell can expand it."""
    if "*" not in pattern:
        return [pattern]
    paths = (SCHEME + one.path for one in files_below(pattern.partition("*")[0].rpartition("/")[0]))
    found = [path for path in paths if fnmatch.fnmatchcase(path, pattern) and path.count("/") == pattern.count("/")]
    return found or [pattern]


def download(place: str, path: Path) -> Path:
    from pyarrow import fs

    with _connected(place) as server:
        fs.copy_files(_key(place), str(path), source_filesystem=server, destination_filesystem=fs.LocalFileSystem())
    return path
