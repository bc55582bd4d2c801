"""What the owner chooses about a training run."""

from dataclasses import dataclass
from enum import StrEnum
from importlib.util import find_spec

from pipeline.errors import HithertoError

_LIMITS = {"steps": (1, 1_000_000), "rank": (1, 256), "learning_rate": (1e-7, 0.01), "max_writings": (0, 100_000)}


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"
    MPS = "mps"


@dataclass(frozen=True)
class Options:
    base: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
    steps: int | None = None  # by default, as many as the examples call for
    rank: int = 16
    learning_rate: float = 5e-4
    max_writings: int = 2000

    def __post_init__(self) -> None:
        for name, (least, most) in _LIMITS.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise HithertoError(f"{flag(name)} goes from {least:,} to {most:,}.")


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def require_extra() -> None:
    if not all(map(find_spec, ("torch", "transformers", "peft"))):
        raise HithertoError("A personal model needs the `train` extra: pip install 'hitherto[train]'")
