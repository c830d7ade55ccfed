"""The command `cache`."""

from typing import Annotated

from typer import Option

from hepatomics.cli import common


def cache(
    folder: common.CacheFolder = None,
    clear: Annotated[bool, Option("--clear", help="Delete its entries. Other files in its folder stay.")] = False,
    limit_gb: Annotated[float | None, Option(metavar="GB", help="Set the size that it is kept within.")] = None,
) -> None:
    """Show where features and fits are kept for reuse and how much room they take, or clear them."""
    from hepatomics.commands.cache import manage_cache

    common.say(manage_cache(folder, clear, limit_gb))
