"""The people who come to the front desk, and the notes that they leave."""

import random
from dataclasses import dataclass

NAMES = ("Ada", "Bashir", "Chen", "Dagny", "Emeka", "Farah", "Goran", "Hana", "Ines", "Jun")


@dataclass(frozen=True)
class Note:
    text: str
    item: str
    quantity: int | None


def visitors(seed: int = 0) -> list[str]:
    """Names, Ada first in the lessons."""
    return random.Random(seed).sample(NAMES[1:], 3) if seed else list(NAMES[:3])


def notes(seed: int = 0) -> list[Note]:
    """A plain number, a number in words, a product, and no number at all."""
    rng = random.Random(seed)
    gallons, packs, size = (rng.randint(3, 9) for _ in range(3)) if seed else (2, 2, 6)
    words, eggs = rng.choice([("half a dozen", 6), ("two dozen", 24)]) if seed else ("a dozen", 12)
    return [
        Note(f"We need {gallons} gallons of milk.", "milk", gallons),
        Note(f"Please send {words} eggs.", "eggs", eggs),
        Note(f"We need {packs} packs of {size} yoghurts.", "yoghurts", packs * size),
        Note("We are out of coffee.", "coffee", None),
    ]
