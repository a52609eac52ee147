"""Writes report.html, one file that needs no network. docs/page.md describes it, and how it is made."""

import base64
import gzip
import io
import json
import zipfile
from pathlib import Path

import jinja2
import pandas as pd

from gridmark.analysis.contests import contests
from gridmark.analysis.shortfalls import shortfalls, tally
from gridmark.base.digests import digest
from gridmark.base.files import write_whole
from gridmark.base.numbers import counted
from gridmark.report import wording
from gridmark.report.methods import methods
from gridmark.report.page.data import blocks_of

FOLDER = Path(__file__).parent
# The overview lists at most this many answers, and as many shortfalls, so that it always stays small.
MOST_IN_OVERVIEW = 100


def write_page(suite: str, history: pd.DataFrame, samples: pd.DataFrame, figures: Path, out: Path) -> str:
    """Returns the overview: a small page of the main answers, with no script."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(wording=wording, counted=counted, most=MOST_IN_OVERVIEW)
    conclusions = {
        "suite": suite,
        "tally": tally(history),
        "contests": (found := contests(history)),
        "shortfalls": shortfalls(history),
        "methods": methods(history, found),
    }
    blocks = {name: _packed(content) for name, content in blocks_of(history, samples, figures).items()}
    modules = _modules()
    # Only a script with the nonce runs. As a digest of the data, no text in the data can contain it.
    nonce = digest(suite, blocks["results"])
    page = templates.get_template("page.html").render(conclusions, blocks=blocks, modules=modules, nonce=nonce)
    write_whole(out, page.encode())
    return templates.get_template("overview.html").render(conclusions)


def archived(page: Path) -> bytes:
    """The page as a zip file. Snakemake's report would open HTML in a frame, which stays blank beyond 2 MB."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(page.name), page.read_bytes(), zipfile.ZIP_DEFLATED, compresslevel=1)
    return content.getvalue()


def _modules() -> str:
    """An import map that holds each module's text. The modules import each other as #name, as package.json allows."""
    addresses = {}
    for path in sorted((FOLDER / "js").rglob("*.js")):
        name = path.relative_to(FOLDER / "js").as_posix()
        text = base64.b64encode(path.read_bytes() + f"//# sourceURL={name}".encode()).decode()
        addresses[f"#{name.removesuffix('.js')}"] = f"data:text/javascript;base64,{text}"
    return json.dumps({"imports": addresses})


def _packed(content: bytes) -> str:
    return base64.b64encode(gzip.compress(content, compresslevel=4, mtime=0)).decode()
