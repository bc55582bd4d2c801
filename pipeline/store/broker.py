"""The Redis that Celery uses: the user's own, or the embedded one."""

from functools import cache
from typing import Any

from pipeline.errors import HithertoError
from pipeline.settings import Settings
from pipeline.store.embedded import redis as embedded


def celery_url(settings: Settings) -> str:
    """Celery and redis-py each refuse the other's form of a socket address."""
    url = settings.redis_url or embedded.url(settings)
    if url.startswith("unix://"):
        return (
            url.replace("unix://", "redis+socket://", 1)
            .replace("?db=", "?virtual_host=")
            .replace("&db=", "&virtual_host=")
        )
    return url


def ensure_running(settings: Settings) -> None:
    if not settings.redis_url:
        embedded.start(settings)
        return
    import redis

    try:
        with redis.Redis.from_url(settings.redis_url, socket_connect_timeout=10) as client:
            client.ping()
    except ValueError:
        raise HithertoError("HITHERTO_REDIS_URL should look like redis://host:6379/0 or unix:///path.") from None
    except redis.RedisError as error:
        raise HithertoError(f"Cannot reach Redis. Check that it is up, and HITHERTO_REDIS_URL: {error}") from None


def running_client(settings: Settings, timeout: float = 0.2) -> Any:
    """None unless there is a Redis. This never starts one."""
    return (
        _client(settings.redis_url or embedded.url(settings), timeout)
        if settings.redis_url or embedded.has_socket(settings)
        else None
    )


@cache
def _client(url: str, timeout: float) -> Any:
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    try:
        return redis.Redis.from_url(
            url, socket_timeout=timeout, socket_connect_timeout=timeout, retry=Retry(NoBackoff(), 0)
        )
    except ValueError:  # `hitherto run` says what is wrong with the address
        return None
