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

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("hitherto"))
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("hitherto"))
    database_url: str | None = Field(default=None, repr=False)
    redis_url: str | None = Field(default=None, repr=False)
    timezone: ZoneInfo = Field(default_factory=lambda: ZoneInfo(tzlocal.get_localzone_name() or "UTC"))
    embedding_model: str = DEFAULT_EMBEDDING_MODEL
    reranker_model: str | None = None
    second_round: bool = False
    session_seconds: PositiveInt = 3600  # how long Redis keeps its copy of a session's turns
    profile_tokens: PositiveInt = 1000
    profile_minutes: NonNegativeFloat = 0  # workers rebuild the profile at most this often
    poll_seconds: PositiveFloat = 2
    sync_seconds: PositiveFloat = 60
    retry_seconds: PositiveFloat = 1  # the first pause after a failure; later ones are multiples of it
    key_file: Path = Field(default_factory=lambda: platformdirs.user_config_path("hitherto") / "credentials.key")
    secret_key: str | None = Field(default=None, repr=False)  # in place of the file
    llm_url: str | None = Field(default=None, repr=False)
    llm_model: str | None = None
    llm_api_key: str | None = Field(default=None, repr=False)
    llm_daily_tokens: NonNegativeInt = 200_000  # for each user
    llm_timeout_seconds: PositiveFloat = 120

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
