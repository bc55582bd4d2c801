"""Settings, from `HITHERTO_*` variables and then a TOML file."""

import os
import tomllib
from pathlib import Path
from zoneinfo import ZoneInfo

import platformdirs
import tzlocal
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from pipeline.errors import HithertoError

DEFAULT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HITHERTO_", env_ignore_empty=True, frozen=True)

    home: Path = Field(
        default_factory=lambda: platformdirs.user_data_path("hitherto"),
        description="Your data, usually in `~/.local/share/hitherto`.",
    )
    cache: Path = Field(
        default_factory=lambda: platformdirs.user_cache_path("hitherto"),
        description="Servers and models, fetched again if missing; usually in `~/.cache/hitherto`.",
    )
    database_url: str | None = Field(
        default=None,
        repr=False,
        description="Your own Postgres, in place of the embedded one: `postgresql://user:password@host/database`.",
    )
    redis_url: str | None = Field(
        default=None,
        repr=False,
        description="Your own Redis, in place of the embedded one: `redis://host:6379/0` or `unix:///path`.",
    )
    timezone: ZoneInfo = Field(
        default_factory=lambda: ZoneInfo(tzlocal.get_localzone_name() or "UTC"),
        description="For times with no zone, and for when a day ends.",
    )
    embedding_model: str = Field(
        default=DEFAULT_EMBEDDING_MODEL,
        description="Any other needs the `models` extra. A change embeds everything again, while search goes on.",
    )
    reranker_model: str | None = Field(
        default=None,
        description="A cross-encoder, such as `cross-encoder/ms-marco-MiniLM-L6-v2`. Needs the `models` extra.",
    )
    second_round: bool = Field(default=False, description="Search again through the rare names in the best hits.")
    session_seconds: PositiveInt = Field(
        default=3600, description="How long Redis keeps its copy of a session's latest turns."
    )
    profile_tokens: PositiveInt = Field(default=1000, description="The profile's budget.")
    profile_minutes: NonNegativeFloat = Field(
        default=0, description="Workers rebuild the facts and the profile at most this often."
    )
    poll_seconds: PositiveFloat = Field(default=2, description="How often workers look for work.")
    sync_seconds: PositiveFloat = Field(default=60, description="How often each live account is asked for changes.")
    retry_seconds: PositiveFloat = Field(
        default=1, description="The first pause after an account fails. Later ones are multiples of it."
    )
    key_file: Path = Field(
        default_factory=lambda: platformdirs.user_config_path("hitherto") / "credentials.key",
        description="Encrypts sign-ins. The first `connect` makes it, usually as `~/.config/hitherto/credentials.key`.",
    )
    secret_key: str | None = Field(default=None, repr=False, description="That key itself, in place of the file.")
    llm_url: str | None = Field(
        default=None, repr=False, description="An OpenAI-compatible server, such as `http://localhost:11434/v1`."
    )
    llm_model: str | None = Field(default=None, description="The name of a model on that server.")
    llm_api_key: str | None = Field(default=None, repr=False, description="That server's key, if it needs one.")
    llm_daily_tokens: NonNegativeInt = Field(
        default=200_000, description="The budget of the LLM's background work, for each user."
    )
    llm_timeout_seconds: PositiveFloat = Field(default=120, description="For one request to the LLM.")

    @field_validator("home", "cache", "key_file")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().resolve()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings() -> Settings:
    named = os.environ.get("HITHERTO_CONFIG")
    file = Path(named).expanduser() if named else platformdirs.user_config_path("hitherto") / "config.toml"
    try:
        return Settings(**tomllib.loads(file.read_text(encoding="utf-8-sig")) if named or file.exists() else {})
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise HithertoError(f"Cannot read the settings in {file}, which should be TOML in UTF-8: {error}") from None
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        raise HithertoError(f"Fix HITHERTO_{name.upper()}, or `{name}` in {file}: {problem['msg']}") from None
