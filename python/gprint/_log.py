"""What a capture or some dumps hold: text, tables, arrays, losses and faults."""

from __future__ import annotations

import base64
import dataclasses
import functools
import glob
import html
import io
import os
import re
import shutil
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._errors import Error, LossWarning
from ._native import Dumps

if TYPE_CHECKING:
    from numpy.typing import NDArray

# How much of a log a notebook shows.
_SHOWN_BYTES = 100_000
_OPEN_LINES = 20
_SHOWN_ARRAYS = 24

_Path = str | os.PathLike[str]


@dataclasses.dataclass(frozen=True, eq=False)
class Site:
    """A call in a kernel's source, which has logged."""

    file: str
    line: int
    function: str
    """The kernel or function in Python, the module in Rust, or the file's stem in C++."""
    kind: str
    format: str
    names: list[str]
    """Its arguments' expressions, Triton's prefix, or the name that it first saved under."""
    records: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line} {', '.join(self.names)}".rstrip()


@dataclasses.dataclass(frozen=True)
class Loss:
    """Records that a log lacks."""

    source: str
    cause: str
    count: int
    is_exact: bool
    """If not, the count is a lower bound."""
    message: str


@dataclasses.dataclass(frozen=True)
class Fault:
    """A crash, a failed assert or a time-out."""

    source: str
    report: str


class Table:
    """One call's records, as an Arrow stream. Each use reads them anew, a part at a time."""

    def __init__(self, dumps: Dumps, call: int) -> None:
        self._dumps, self._call = dumps, call

    @property
    def columns(self) -> list[str]:
        """The columns' names."""
        return self._dumps.columns(self._call)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._dumps.stream(self._call)

    def __repr__(self) -> str:
        return f"<gprint.Table of {', '.join(self.columns)}>"


class _Arrays(Mapping[str, "list[NDArray[Any]]"]):
    """The arrays by name. Those of one name are read when they are first asked for."""

    def __init__(self, dumps: Dumps) -> None:
        self._dumps, self._names = dumps, sorted(dumps.array_names())
        self._loaded: dict[str, list[NDArray[Any]]] = {}

    def __getitem__(self, name: str) -> list[NDArray[Any]]:
        import numpy as np

        if name not in self._names:
            raise KeyError(f"no array is named {name!r}; the names are {self._names}")
        if name not in self._loaded:
            self._loaded[name] = [np.load(io.BytesIO(file)) for file in self._dumps.arrays(name)]
        return self._loaded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<arrays named {self._names}>"


class Log:
    """What kernels logged. `capture` and `read` make one."""

    def __init__(self) -> None:
        self._filled: Dumps | None = None
        self._paths: list[Path] = []

    def _fill(self, named: list[tuple[Path, str]], owner: object) -> None:
        self._filled, self._paths = Dumps(named, owner), [path for path, _ in named]
        messages = [f"{loss.source}: {loss.message}" for loss in self.losses]
        if not self.sites and not messages and self._dumps.is_filtered():
            messages.append("the log is empty, and its filters may have hidden every record")
        for message in messages:
            # Python would show a warning once for each line of the program, and hide later losses.
            warnings.warn_explicit(message, LossWarning, "gprint", 0, registry={})

    @property
    def _dumps(self) -> Dumps:
        if self._filled is None:
            raise Error("the capture has not ended; read its log after the `with` block")
        return self._filled

    @functools.cached_property
    def sites(self) -> list[Site]:
        """The calls that logged, in the order of the source."""
        return [Site(*fields) for fields in self._dumps.calls()]

    @functools.cached_property
    def losses(self) -> list[Loss]:
        """What is missing. Each has drawn a `LossWarning`."""
        return [Loss(*fields) for fields in self._dumps.losses()]

    @functools.cached_property
    def faults(self) -> list[Fault]:
        """The crashes, failed asserts and time-outs."""
        return [Fault(*fields) for fields in self._dumps.faults()]

    @functools.cached_property
    def text(self) -> str:
        """All the lines, by launch, block and thread."""
        return self._text(sys.maxsize)

    def _text(self, enough_bytes: int) -> str:
        return self._dumps.text(len(self._paths) > 1, enough_bytes)

    @functools.cached_property
    def arrays(self) -> Mapping[str, list[NDArray[Any]]]:
        """The tiles, and the arrays of GSAVE and GDISP: for each name, in the order of the text."""
        return _Arrays(self._dumps)

    def table(self, call: str | Site = "") -> Table:
        """One call's records. Give `file:line`, an argument's name, both, or one of `sites`."""
        found = [index for index, site in enumerate(self.sites) if _is_named(site, call)]
        if len(found) == 1:
            return Table(self._dumps, found[0])
        listed = "".join(
            f"\n  sites[{n}]: {self.sites[n]}" for n in found or range(len(self.sites))
        )
        problem = "several calls match" if found else "no call that logged matches"
        raise LookupError(
            f"{problem} {str(call)!r}; pass one of these:{listed or ' there is none'}"
        )

    def save(self, path: _Path) -> None:
        """Writes a capture as a dump, for `read` and the `gprint` viewer."""
        if self._dumps and len(self._paths) != 1:
            raise Error("this log is of several dumps; copy those files instead")
        shutil.copyfile(self._paths[0], os.path.expanduser(path))

    def __repr__(self) -> str:
        if self._filled is None:
            return "<gprint.Log of a capture that has not ended>"
        return f"<gprint.Log: {self._counts()}>"

    def _counts(self) -> str:
        counts = [
            ("records", sum(site.records for site in self.sites)),
            ("calls", len(self.sites)),
            ("losses", len(self.losses)),
            ("faults", len(self.faults)),
        ]
        return ", ".join(f"{name} {count:,}" for name, count in counts)

    def _repr_html_(self) -> str:
        def block(text: str) -> str:
            return f"<pre>{html.escape(text)}</pre>"

        text = self._text(_SHOWN_BYTES)
        if len(text.encode()) >= _SHOWN_BYTES:
            text = text[:_SHOWN_BYTES] + "\n... .text has the rest"
        state = " open" if text.count("\n") <= _OPEN_LINES else ""
        notices = [fault.report for fault in self.faults] + [loss.message for loss in self.losses]
        parts = [f"<strong>{block(notice)}</strong>" for notice in notices]
        parts.append(f"<details{state}><summary>{self._counts()}</summary>{block(text)}</details>")
        maps = self._dumps.heat_maps(_SHOWN_ARRAYS + 1)
        for caption, png in maps[:_SHOWN_ARRAYS]:
            image = f'<img src="data:image/png;base64,{base64.b64encode(png).decode()}">'
            parts.append(f"<figure>{image}<figcaption>{html.escape(caption)}</figcaption></figure>")
        if len(maps) > _SHOWN_ARRAYS:
            parts.append(f"<p>These are the first {_SHOWN_ARRAYS} arrays; .arrays has all.</p>")
        return "".join(parts)


def _is_named(site: Site, call: str | Site) -> bool:
    if isinstance(call, Site):
        return site is call
    call = str(call).strip()
    if call in site.names:
        return True
    place = re.fullmatch(r"(.*?)\s*:\s*(\d+)(?::\d+)?\s*(.*)", call)
    file, line, name = place.groups() if place else (call, site.line, "")
    # Either path may be the longer.
    ours, theirs = (f"/{path.removeprefix('./').lstrip('/')}".lower() for path in (site.file, file))
    is_file = not file or ours.endswith(theirs) or theirs.endswith(ours)
    return is_file and int(line) == site.line and name in ("", *site.names, ", ".join(site.names))


def read(*dumps: _Path | Iterable[_Path]) -> Log:
    """Reads dumps as one log. Each is a file, a folder, a pattern such as `*.gplog`, or a list."""
    given = [one for it in dumps for one in ([it] if isinstance(it, str | os.PathLike) else it)]
    if not given:
        raise ValueError("give the path of a dump")
    paths: list[str] = []
    for path in map(os.path.expanduser, given):
        if os.path.isdir(path):
            matches = sorted(glob.glob(os.path.join(glob.escape(path), "*.gplog")))
        else:
            matches = [path] if os.path.exists(path) else sorted(glob.glob(path))
        if not matches:
            raise FileNotFoundError(
                f"there is no dump at {path}; a run with GPRINT_DUMP writes one"
            )
        paths += matches
    log = Log()
    log._fill([(Path(path).absolute(), path) for path in dict.fromkeys(paths)], None)
    return log
