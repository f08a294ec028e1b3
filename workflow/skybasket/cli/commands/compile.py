"""`skybasket compile`."""

from typing import Annotated

from skybasket.cli import terminal
from skybasket.cli.params import Json, option


def compile(
    *,
    portable: Annotated[
        bool, option("For any processor of this architecture, and not only this model.", None, None, "--portable")
    ] = False,
    as_json: Json = False,
) -> None:
    """Compile every search now, as for an image, so that no run has to.

    The cache is the folder that `SKYBASKET_CACHE_DIR` names, or else the user's own. It may then be made read-only.
    """
    from skybasket.api.ahead import fill_cache

    with terminal.progress_bar() as progress:
        progress("Compiling", None)
        folder = fill_cache(portable)
    terminal.print_json({"cache": str(folder)}) if as_json else terminal.say(f"Everything is compiled, in {folder}.")
