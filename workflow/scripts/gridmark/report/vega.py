"""The Vega that draws the figures' files, as a script for the page."""

from contextlib import suppress
from importlib.metadata import version

import platformdirs

from gridmark.base.files import write_whole


def vega_script() -> bytes:
    """Bundling it takes 1.5 s, so it is kept for the next time."""
    kept = platformdirs.user_cache_path("gridmark") / f"vega-of-vl-convert-{version('vl-convert-python')}.js"
    if kept.exists():
        return kept.read_bytes()
    import vl_convert

    script = vl_convert.javascript_bundle().encode()  # type: ignore[call-arg]  # its stub lacks the default
    with suppress(OSError):  # a home folder may be read-only
        write_whole(kept, script)
    return script
