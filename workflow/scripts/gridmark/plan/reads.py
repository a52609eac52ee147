"""What a user's adapter, function or program reads as it runs: files, environment variables and other programs.

What it reads as it loads is part of its key. What it reads only for a case cannot be known in planning, so the first
round of a measurement is watched. The list stays in the working folder, and the stored row has its digest.
"""

import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from gridmark.base.digests import digest, file_digest
from gridmark.base.folders import RESULTS, STORE
from gridmark.base.json_files import read_json, write_json
from gridmark.home import PACKAGE
from gridmark.machine.linux_watch import Watch, needs_privileges, use_of
from gridmark.plan.contents import LARGE_BYTES
from gridmark.plan.variables import IGNORED

LISTS = RESULTS / ".reads"
# In place of a list's digest, if some of what was read could not be seen.
UNKNOWN = "unknown"
SEARCH_PATHS = ["LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH"]
SYSTEM_FOLDERS = ("/usr/", "/lib", "/bin/", "/sbin/")
# Files that say nothing of the code that runs: the system's state, caches, and lists of what else is installed.
INCIDENTAL = re.compile(
    r"^/(proc|sys|etc|dev(?!/shm)|run(?!/media)|var/(run|cache|log|db))/|/(lib|share)/(.*/)?(locale|zoneinfo|gconv)/"
    r"|/lib/python3\.\d+t?/(?!site-packages)"
    r"|(^|/)(__pycache__|\.cache|\.ccache|\.cupy|\.git|\.nv|\.snakemake|\.triton|torchinductor_[^/]+|[^/]+\.dist-info)/"
)
# A worker imports parts of NumPy for its own use. The key has NumPy if the library computes with it.
NUMPY = re.compile(r"/site-packages/numpy[/.]")
# Variables that differ between shells and jobs. The device covers those that choose hardware.
OF_A_SESSION = re.compile(
    r"(OLD)?PWD|PATH|HOME|HOST(NAME)?|USER|LOGNAME|SHELL|SHLVL|TERM|TE?MP(DIR)?|COLUMNS|LINES|LANG|DISPLAY"
    r"|(LC|SSH|XDG|SLURM|PBS|LSB|CONDA|GRIDMARK|PYTEST)_\w+|\w+_VISIBLE_DEVICES"
)
LARGEST_SEARCHED_BYTES = 8 << 20


def files_read(watch: Watch) -> list[str]:
    """Without those that the watched code made or changed itself. An absent file counts: it may appear."""
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    ours = tuple(map(str, [f"{PACKAGE}/", f"{cache}/", f"{STORE.absolute()}/", f"{RESULTS.absolute()}/."]))
    written = files_written(watch)

    def is_incidental(path: str) -> bool:
        return bool(INCIDENTAL.search(_movable(path))) or path.startswith(ours)

    kept = (path for path in list(watch.files) if not (is_incidental(path) or os.path.isdir(path)))  # noqa: PTH112
    targets = {path: os.path.realpath(path) if watch.files[path] or use_of(path) else path for path in kept}
    return [
        path for path, target in targets.items() if written.isdisjoint([path, target]) and not is_incidental(target)
    ]


def files_written(watch: Watch) -> set[str]:
    """Without those that were opened for writing and left as they were."""
    changed = (path for path in set(watch.opened_to_write) if not watch.files[path] or _has_changed(watch, path))
    return {spelling for path in changed for spelling in (path, os.path.realpath(path))}


def own_files(files: Iterable[str], prefix: str) -> list[str]:
    """Those that exist, and were not installed with the system or the environment at `prefix`."""
    elsewhere = (*SYSTEM_FOLDERS, f"{prefix}/", f"{PACKAGE}/")
    return [file for file in files if not file.startswith(elsewhere) and "/site-packages/" not in file and use_of(file)]


def variables_named_in(files: Iterable[str]) -> dict[str, str | None]:
    """The variables that these files may read, with a digest of the value of each that is set."""
    names: set[bytes] = set()
    for path in map(Path, files):
        if path.stat().st_size < LARGEST_SEARCHED_BYTES and os.access(path, os.R_OK):
            content = path.read_bytes()
            # No system call shows that a variable is read. A shell script or makefile has a $ before its name.
            before = rb"\b" if re.search(rb"environ|[gG]etenv|ENV|env::", content) else rb"\$[{(]?"
            names.update(re.findall(before + rb"([A-Z][A-Z0-9_]*)\b", content))
    kept = set(map(bytes.decode, names)) - {*IGNORED, *SEARCH_PATHS}
    return values_of(sorted(name for name in kept if not OF_A_SESSION.fullmatch(name)))


def values_of(variables: Iterable[str]) -> dict[str, str | None]:
    return {name: digest(os.environ[name]) if name in os.environ else None for name in variables}


@dataclass(frozen=True)
class Reads:
    """Each name, with what it stood for. Paths within the working folder are relative, so that it may be moved."""

    named: list[str]  # the files that the library's definition names. The same ones elsewhere have other neighbours
    files: dict[str, str | None]
    variables: dict[str, str | None]
    programs: dict[str, str | None]  # where the PATH leads

    @classmethod
    def now(cls, named: Iterable[str], files: Iterable[str], variables: Iterable[str], programs: Iterable[str]) -> Self:
        return cls(
            sorted(map(_movable, named)),
            {_movable(file): _state_of(file) for file in sorted(files)},
            values_of(sorted(variables)),
            {name: (found := shutil.which(name)) and _movable(found) for name in sorted(programs)},
        )


class Reader:
    """One build's reads. `named` are its definition's files, and `in_key` all those that its key covers."""

    def __init__(self, named: Iterable[str], in_key: Iterable[str], prefix: str, is_program: bool) -> None:
        self.named, self.in_key, self.prefix, self.is_program = list(named), set(in_key), prefix, is_program
        self.watch, self.resumed = Watch(), dict[str, Reads]()
        self.was_in_the_way = False
        self._changes: dict[str, str | None] = {}
        self._saved: tuple[object, str | None] = (None, None)

    def change_since(self, reads: str | None) -> str | None:
        """What is no longer as it was in the list with this digest, if anything."""
        if reads is not None and reads not in self._changes:
            self._changes[reads] = self._change_since(reads)
        return None if reads is None else self._changes[reads]

    def watcher(self, is_first_round: bool) -> str | None:
        """The address for a worker to report to, if it is to be watched. Gridmark's own libraries need not be."""
        return self.watch.address() if self.named and is_first_round and not self.was_in_the_way else None

    def resume(self, reads: str | None) -> None:
        """Take in what an interrupted run had seen."""
        if reads and reads not in self.resumed:
            self.resumed[reads] = read_json(LISTS / reads, Reads)

    def steps_aside(self) -> bool:
        """After a failure: whether watching may have caused it. If so it stops, and the visit is worth repeating."""
        if self.was_in_the_way or not any(map(needs_privileges, set(self.watch.programs))):
            return False
        self.was_in_the_way = True
        return True

    def save(self) -> str | None:
        """Write the list of what was read so far, and return its digest. None if the key covers it all."""
        watch = self.watch
        if self.was_in_the_way or not watch.has_seen_all:
            return UNKNOWN
        if self._saved[0] != (extent := (len(watch.files), len(watch.opened_to_write), len(self.resumed))):
            self._saved = extent, self._save()
        return self._saved[1]

    def _save(self) -> str | None:
        files = {file for file in files_read(self.watch) if self.is_program or not self._is_workers(file)} - self.in_key
        if any(_has_changed(self.watch, file) for file in files):
            return UNKNOWN  # someone has edited it since it was read
        programs = {Path(program).name for program in set(self.watch.programs)}
        variables = {*variables_named_in(own_files(files, self.prefix)), *(SEARCH_PATHS if programs else [])}
        for earlier in self.resumed.values():
            files, variables = files | {*earlier.files}, variables | {*earlier.variables}
            programs |= {*earlier.programs}
        if not (files or programs):
            return None
        reads = Reads.now(self.named, files, variables, programs)
        write_json(LISTS / (name := digest(asdict(reads))), reads)
        self._changes[name] = None
        return name

    def _is_workers(self, file: str) -> bool:
        """The key has the system's shared objects that a library loads. The loader's search differs between nodes."""
        is_loaders = file.startswith(SYSTEM_FOLDERS) and (".so" in Path(file).suffixes or not self.watch.files[file])
        return is_loaders or bool(NUMPY.search(file))

    def _change_since(self, reads: str) -> str | None:
        try:
            if not re.fullmatch(r"[0-9a-f]+", reads):  # it may come from someone else's store
                raise ValueError
            then = read_json(LISTS / reads, Reads)
        except (OSError, ValueError):
            return "with no record of the files that were read"
        now = Reads.now(self.named, then.files, then.variables, then.programs)
        if now.named != then.named:
            return "before the library was moved"
        for old, new in [(then.files, now.files), (then.variables, now.variables), (then.programs, now.programs)]:
            if changed := next((name for name in old if old[name] != new.get(name)), None):
                return f"before {changed} changed"
        return None


def _has_changed(watch: Watch, path: str) -> bool:
    return use_of(path) != watch.files.get(path)


def _state_of(file: str) -> str | None:
    """A large file goes by its size and time: it may be a data set of which the program reads little."""
    if not (use := use_of(file)):
        return None
    return file_digest(file) if use.size < LARGE_BYTES and os.access(file, os.R_OK) else digest(use)


def _movable(file: str) -> str:
    return file.removeprefix(f"{Path.cwd()}/")
