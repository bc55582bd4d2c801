"""Ask a trained model."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pipeline.errors import HithertoError
from pipeline.personal.folder import CONFIG
from pipeline.personal.options import require_extra


def reply(folder: str | Path, messages: Sequence[Mapping[str, str]], max_tokens: int = 256) -> str:
    """The next turn after these OpenAI-style messages. Nothing leaves the machine."""
    require_extra()
    path = Path(folder).expanduser().resolve()
    if not (path / CONFIG).is_file():
        raise HithertoError(f"{path} holds no finished model. `hitherto models` lists yours.")
    if not messages or max_tokens < 1:
        raise HithertoError("A reply needs at least one message, and room for one token.")
    from pipeline.personal.chat_model import ChatModel

    return ChatModel(str(path)).replies([messages], max_tokens)[0]
