"""Posting JSON to a model's server, and trying again when that can help."""

import asyncio
import re
import ssl
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from typing import Any, Self, TypeVar
from urllib.request import getproxies, proxy_bypass

import aiohttp
import truststore
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception_type,
    stop_after_attempt,
    wait_exponential_jitter,
)
from yarl import URL

from medcouncil.errors import ModelError
from medcouncil.models.base import ContextOverflowError, ModelSettings, UnreachableError

Shape = TypeVar("Shape", bound=BaseModel)

CONNECT_SECONDS = 10
LONGEST_WAIT = 120
MAX_REPLY_BYTES = 20_000_000
OUTAGE_AFTER = 8  # Calls in a row that failed on every try. More than one panel's bad seats.
BACKOFF = wait_exponential_jitter(multiplier=0.2, max=30, jitter=0.2)
TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum model length|(prompt|input) is too long", re.I
)


class RejectedError(ModelError):
    """The server will not take the request as it is written."""

    def __init__(self, message: str, status: int, body: str) -> None:
        super().__init__(message)
        self.status, self.body = status, body


class _TransientError(Exception):
    def __init__(self, cause: str, wait: float | None = None, down: bool = False) -> None:
        super().__init__(cause)
        self.wait, self.down = wait, down


class Connection:
    """One server. The key goes into a header and is struck from all that comes back."""

    def __init__(
        self,
        url: URL,
        key: str | None,
        key_name: str,
        settings: ModelSettings,
        has_peers: bool = False,
    ) -> None:
        self._has_peers = has_peers
        self._url, self._key, self._key_name, self._settings = url, key, key_name, settings
        self._shown = shown(url)
        self._answered = 0
        self._failed_in_a_row = 0
        self._retrying = AsyncRetrying(
            retry=retry_if_exception_type(_TransientError),
            stop=stop_after_attempt(settings.retries + 1),
            wait=_pause,
            sleep=asyncio.sleep,
            reraise=True,
        )

    async def __aenter__(self) -> Self:
        headers = {"Content-Type": "application/json"}
        if self._key and not self._url.user:
            headers["Authorization"] = f"Bearer {self._key}"
        tls = self._url.scheme == "https" and truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls or True),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=headers,
            proxy=_proxy(self._url),
            timeout=aiohttp.ClientTimeout(self._settings.timeout, sock_connect=CONNECT_SECONDS),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def post(self, body: Mapping[str, Any], shape: type[Shape]) -> Shape:
        answered_before = self._answered
        try:
            reply: Shape = await self._retrying.copy()(self._post_once, to_json(body), shape)
        except _TransientError as error:
            # While other calls succeed, the fault is this call's own.
            self._failed_in_a_row += self._answered == answered_before
            is_hopeless = (error.down or not self._answered) and not self._has_peers
            if is_hopeless or self._failed_in_a_row >= OUTAGE_AFTER:
                raise ModelError(
                    f"The server at {self._shown} keeps failing ({error}): "
                    "check it, then run the command again."
                ) from None
            raise UnreachableError(str(error)) from None
        self._answered, self._failed_in_a_row = self._answered + 1, 0
        return reply

    async def look_at(self, url: URL, shape: type[Shape]) -> Shape | None:
        """For what a server need not offer. Any failure is None."""
        options: Any = {"allow_redirects": False, "timeout": aiohttp.ClientTimeout(CONNECT_SECONDS)}
        with suppress(aiohttp.ClientError, TimeoutError, ValidationError, _TransientError):
            async with self._session.get(url, **options) as response:
                return shape.model_validate_json(await self._read(response))
        return None

    def verdict_on(self, error: RejectedError) -> Exception:
        """One bad request to a server that takes others, such as an image, stops no run."""
        self._failed_in_a_row += 1
        is_alone = self._answered and self._failed_in_a_row < OUTAGE_AFTER
        return UnreachableError(str(error)) if is_alone and error.status in (400, 422) else error

    async def _post_once(self, data: bytes, shape: type[Shape]) -> Shape:
        try:
            # A redirect would take the case to an address that the user never named.
            async with self._session.post(self._url, data=data, allow_redirects=False) as response:
                body = await self._read(response)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            cause = _why_not_connected(error)
            if self._answered:
                raise _TransientError(cause, down=True) from None
            raise ModelError(
                f"Cannot reach {self._shown} ({cause}): start the server, or correct its address."
            ) from None
        except TimeoutError:
            raise _TransientError(f"no reply within {self._settings.timeout:g} s") from None
        except aiohttp.ClientError:
            raise _TransientError("the connection was dropped") from None
        if response.status != 200:
            raise self._error(response.status, response.headers, body)
        try:
            return shape.model_validate_json(body)
        except ValidationError:
            raise _TransientError(
                f"its reply is not of the expected shape: {_gist(body)}"
            ) from None

    async def _read(self, response: aiohttp.ClientResponse) -> str:
        data = bytearray()
        async for chunk in response.content.iter_any():
            data += chunk
            if len(data) > MAX_REPLY_BYTES:
                raise _TransientError("its reply is larger than 20 MB")
        body = data.decode("utf-8", "replace")
        # A placeholder such as "x" or "EMPTY" is no secret, and striking it would mangle replies.
        return body.replace(self._key, "[key]") if self._key and len(self._key) >= 8 else body

    def _error(self, status: int, headers: Mapping[str, str], body: str) -> Exception:
        server, said = f"The server at {self._shown}", f"HTTP {status}: {_gist(body)}"
        if status == 401:  # Its body may quote part of the key.
            return ModelError(f"{server} wants a valid key (HTTP 401): set {self._key_name}.")
        if status == 402 or "insufficient_quota" in body:
            return ModelError(f"{server} has no quota left for you ({said}): add credit.")
        if status == 413 or (status != 429 and TOO_LONG.search(body)):
            return ContextOverflowError(_gist(body))
        if status in (408, 409, 429) or (status >= 500 and "not supported" not in body):
            return _TransientError(said, _retry_hint(headers))
        return RejectedError(
            f"{server} refused the request ({said}): check the model's name, address and settings.",
            status,
            body,
        )


def shown(url: URL) -> str:
    """An address without the parts that can hold a secret."""
    return str(url.with_user(None).with_query(None))


def is_loopback(url: URL) -> bool:
    try:
        return ip_address(url.host or "").is_loopback
    except ValueError:
        return url.host == "localhost"


def _proxy(url: URL) -> str | None:
    if is_loopback(url) or proxy_bypass(url.host or ""):
        return None
    return getproxies().get(url.scheme)


def _why_not_connected(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientSSLError):
        return "no trusted TLS connection"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "unknown host"
    return "nothing answers there"


def _gist(body: str) -> str:
    """The message in an error body, on one line."""
    with suppress(ValueError, KeyError, TypeError):
        error = from_json(body)["error"]
        body = str(error["message"] if isinstance(error, dict) else error)
    return " ".join(body.split())[:240].rstrip(".") or "no message"


def _retry_hint(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError, TypeError):
        return (parsedate_to_datetime(headers["retry-after"]) - datetime.now(UTC)).total_seconds()
    return None


def _pause(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, _TransientError)
    # Never sooner than the backoff, or a hint of zero would use up every try in an instant.
    return max(BACKOFF(state), min(error.wait or 0, LONGEST_WAIT))
