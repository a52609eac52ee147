"""Where things are kept, relative to the working folder."""

from pathlib import Path

RESULTS = Path("results")
STORE = RESULTS / "store"
TUNINGS = RESULTS / "tuning"
MODELS = RESULTS / ".models"
# Manifests, markers and logs of Snakemake's jobs. It may be deleted between runs.
JOBS = Path(".snakemake/gridmark")
