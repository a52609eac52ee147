"""Recognising one card in the lists of different drivers and libraries, each of which has its own order."""

from collections.abc import Sequence
from typing import NamedTuple


class CardId(NamedTuple):
    """Either is None where a driver does not tell it."""

    uuid: str | None  # 32 hexadecimal digits
    pci_bus: str | None


def pci_bus_id(domain: int, bus: int, device: int, function: int = 0) -> str:
    """The whole address. Cloud machines put several cards on one bus, and these differ only in `device`."""
    return f"{domain:04x}:{bus:02x}:{device:02x}.{function:x}"


def uuid_from(raw: bytes) -> str | None:
    """A driver that has no UUID for a card gives zeros."""
    return raw.hex() if any(raw) else None


def index_of(wanted: CardId, cards: Sequence[CardId]) -> int | None:
    """Match by UUID, then by address, since AMD's drivers each make up their own UUID. A match must be the only one."""
    for field, value in enumerate(wanted):
        matches = [index for index, card in enumerate(cards) if card[field] == value]
        if value and len(matches) == 1:
            return matches[0]
    return None
