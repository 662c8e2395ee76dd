"""What all HTTP backends share: pooled connections, faults in plain words, and the one quick retry."""

from __future__ import annotations

import asyncio
import contextlib
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Collection, Iterator
from typing import Any, TypeVar

import httpx

from config.faults import Fault
from config.secrets import hide_secrets
from config.section import is_loopback
from config.settings import ServiceSettings

from .bounded import MOST_BYTES, TooLarge, bounded
from .failures import LONGEST_WAIT_SECONDS, CutShort, Glitch, OutOfTokens, status_fault

_T = TypeVar("_T")
_Backend = TypeVar("_Backend", bound="HttpBackend")
Reader = Callable[[httpx.Response], AsyncGenerator[_T, None]]

PROBE_EVERY_SECONDS = 10.0
PROBE_SECONDS = 3.0
# What parsing a wrong shape raises.
_GARBAGE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


class Service:
    """One server. Cancelling a request closes its connection, which is how servers learn to stop."""

    def __init__(self, name: str, url: str, key: str | None, timeout_seconds: float) -> None:
        self.name = f"{name} at {hide_secrets(url)}"
        if key and not (key.isascii() and key.isprintable()):
            raise Fault(f"The key for {self.name} holds characters that no key has", "set it again")
        self.requests_in_flight = 0
        self._client = httpx.AsyncClient(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"} if key else None,
            timeout=httpx.Timeout(timeout_seconds, connect=min(timeout_seconds, PROBE_SECONDS)),
            limits=httpx.Limits(max_connections=16, keepalive_expiry=3 * PROBE_EVERY_SECONDS),
            trust_env=not is_loopback(httpx.URL(url).host),  # speech for this machine never visits a proxy
        )

    async def aclose(self) -> None:
        await self._client.aclose()

    async def request(
        self, method: str, path: str, parse: Callable[[httpx.Response], _T], **options: Any
    ) -> _T:
        async def read_whole(response: httpx.Response) -> AsyncGenerator[_T, None]:
            await response.aread()
            yield parse(response)

        [value] = [value async for value in self.stream(method, path, read_whole, **options)]
        return value

    async def send(self, method: str, path: str, **options: Any) -> int:
        """A request whose body does not matter. Returns the status."""
        return await self.request(method, path, lambda response: response.status_code, **options)

    async def stream(
        self, method: str, path: str, read: Reader[_T], *, accept: Collection[int] = (), **options: Any
    ) -> AsyncGenerator[_T, None]:
        """What `read` makes of the response. `accept` lists error statuses that are answers too."""
        may_retry = True
        while True:
            try:
                with self._explained():
                    async with self._client.stream(method, path, **options) as whole:
                        response = bounded(whole)
                        if not response.is_success and response.status_code not in accept:
                            await response.aread()
                            raise status_fault(self.name, response)
                        async with contextlib.aclosing(read(response)) as items:
                            async for item in items:
                                may_retry = False  # the caller may have acted on it
                                yield item
                return
            except Glitch as glitch:
                if not (may_retry and glitch.wait_seconds <= LONGEST_WAIT_SECONDS):
                    raise
                may_retry = False
                await asyncio.sleep(glitch.wait_seconds)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        self.requests_in_flight += 1
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Fault(f"{self.name} cannot be reached", "start it, or correct its url") from error
        except httpx.TimeoutException as error:
            raise Fault(
                f"{self.name} did not answer in time", "restart it, or raise timeout_seconds"
            ) from error
        except (httpx.RequestError, CutShort) as error:
            raise Glitch(f"{self.name} broke off its answer", "see its log") from error
        except OutOfTokens:
            cause = f"The model of {self.name} ran out of tokens before it had answered"
            raise Fault(
                cause, "choose one that does not reason at length, such as an instruct model"
            ) from None
        except TooLarge:
            raise Fault(f"{self.name} sent an answer of over {MOST_BYTES >> 20} MiB", "see its log") from None
        except _GARBAGE:
            cause = f"{self.name} sent an answer that cannot be read"
            raise Glitch(cause, "check that backend and url name the right server") from None
        finally:
            self.requests_in_flight -= 1


class HttpBackend(ABC):
    """Opened with `async with`, once."""

    kind: str
    default_url = ""

    def __init__(self, settings: ServiceSettings) -> None:
        self.settings = settings
        self.url = settings.url or self.default_url
        self.model = settings.model
        self.description = self.kind

    @staticmethod
    def is_installed() -> bool:
        """Whether `auto` may try it."""
        return False

    @abstractmethod
    async def probe(self) -> None:
        """Raise a `Fault` unless the server is fit for work. It must be cheap, and generate nothing."""

    async def _prepare(self) -> None:
        """Choose the model and warm it up."""
        await self.probe()

    def _key(self) -> str | None:
        if not (variable := self.settings.api_key_env):
            return None
        if not (key := os.environ.get(variable, "").strip()):
            raise Fault("The variable that api_key_env names is not set", "put the server's key in it")
        return key

    def connect(self) -> Service:
        return Service(self.kind, self.url, self._key(), self.settings.timeout_seconds)

    async def __aenter__(self: _Backend) -> _Backend:
        self.service = self.connect()
        try:
            await self._prepare()
        except BaseException:
            await self.service.aclose()
            raise
        self.description = ", ".join(filter(None, [self.service.name, self.model]))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.service.aclose()

    async def watch(self, fresh: Callable[[], None]) -> None:
        """Probing also keeps a pooled connection open for the next turn."""
        while True:
            fresh()
            await asyncio.sleep(PROBE_EVERY_SECONDS)
            try:
                await self.probe()
            except Fault:
                if not self.service.requests_in_flight:  # a busy server is judged by that request
                    raise
