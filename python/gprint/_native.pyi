from pathlib import Path
from typing import final

def route(ptx: str) -> str | None:
    """The PTX with its printf and asserts sent through gprint, or None if it has none."""

@final
class Dumps:
    def __new__(cls, named: list[tuple[Path, str]], owner: object) -> Dumps:
        """Reads each path, under its name. `owner` lives as long as anything reads them."""

    def calls(self) -> list[tuple[str, int, str, str, str, list[str], int]]:
        """The fields of each `Site`."""

    def is_filtered(self) -> bool:
        """Whether a run's own filters kept records out of its dump."""

    def losses(self) -> list[tuple[str, str, int, bool, str]]:
        """The fields of each `Loss`."""

    def faults(self) -> list[tuple[str, str]]:
        """The fields of each `Fault`."""

    def text(self, has_headings: bool, enough_bytes: int) -> str:
        """The text, which ends soon after it has `enough_bytes`."""

    def array_names(self) -> set[str]: ...
    def arrays(self, name: str) -> list[bytes]:
        """Each array of that name, as a .npy file."""

    def heat_maps(self, most: int) -> list[tuple[str, bytes]]:
        """A caption and a PNG file for each of the first arrays."""

    def columns(self, call: int) -> list[str]: ...
    def stream(self, call: int) -> object:
        """A capsule with the call's table as an Arrow stream."""
