"""One endpoint of the OpenAI chat protocol, reached over HTTP under a wall-clock deadline.

An HTTP timeout restarts with every byte, so only connecting has one. OpenAI's SDK is not used,
because importing it would take each node a second.
"""

import asyncio
import contextlib
import importlib
import ipaddress
import json
import os
import random
import ssl
import time
from collections.abc import AsyncIterable, AsyncIterator, Callable
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import httpx2

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.settings.model import Endpoint
from motormind_ros.core.settings.model_servers import OPTIONAL_KEY_ENV
from motormind_ros.core.waiting import within
from motormind_ros.model.completion import Completion, dig, read_completion
from motormind_ros.model.faults import Blame, Fault, address_advice, error_in, one_line, refusal
from motormind_ros.model.keys import Key

MAX_BODY_BYTES = 1024 * 1024
_LISTING_TIMEOUT_S = 2.0
_FIRST_BACKOFF_S = 0.25
_RATE_LIMIT_BACKOFF_S = 2.0
_LONGEST_HOLD_S = 300.0  # a wrong Retry-After must not silence a node for good
_HEADERS = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "motormind"}
_BILLED_TO = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


def is_loopback(url: str) -> bool:
    """Whether the address names this machine, by its text alone."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        address = ipaddress.ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


class _Refused(Exception):
    def __init__(self, response: Any, body: Any) -> None:
        self.response = response
        self.body = body


async def bounded(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """The chunks, until they pass `MAX_BODY_BYTES`. Then it raises `Fault`."""
    size = 0
    async for chunk in chunks:
        if (size := size + len(chunk)) > MAX_BODY_BYTES:
            message = f"the server's response is larger than {MAX_BODY_BYTES // 1024} KiB"
            raise Fault(Code.MODEL_SERVER, message)
        yield chunk


async def _read(chunks: AsyncIterable[bytes]) -> Any:
    """A body's JSON, or else its text."""
    content = b"".join([chunk async for chunk in bounded(chunks)])
    text = content.decode("utf-8-sig", errors="replace")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


async def _take_refusal(response: Any) -> None:
    """Left to itself, an SDK would read an error's body without any limit."""
    if not response.is_success:
        raise _Refused(response, await _read(response.aiter_bytes()))


class Connection:
    """Building one is slow, so that calls need not be. Build it before a node spins.

    For another protocol, override `_open`, `_send` and `close`.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        if not endpoint.base_url:  # an SDK would fall back to a host of its own
            raise ValueError("an endpoint needs a base_url")
        self._key = Key(endpoint.api_key_env)
        local = is_loopback(endpoint.base_url)
        if not (self._key.value or local or endpoint.api_key_env in ("", OPTIONAL_KEY_ENV)):
            message = f"{endpoint.base_url} needs a key: set {endpoint.api_key_env}"
            raise MotorMindError(Code.MODEL_KEY, message)
        try:
            self._open(
                endpoint,
                self._key.value or "none",  # without one an SDK would send its provider's
                trust_env=not local,
                follow_redirects=False,
                # Loading certificates takes longer than everything else here.
                verify=urlsplit(endpoint.base_url).scheme == "https",
                event_hooks={"response": [_take_refusal]},
            )
        except Exception as error:  # its text may quote a proxy's password
            raise MotorMindError(
                Code.MODEL_UNREACHABLE,
                f"cannot set up a client for {endpoint.base_url} ({type(error).__name__}); "
                "check model.base_url, and the environment's proxy and certificate variables",
            ) from None
        with contextlib.suppress(ImportError):  # only saves the first call from importing it
            importlib.import_module("anyio._backends._asyncio")
        self._held_until = 0.0
        self._held_by = Fault("", "")

    def _open(self, endpoint: Endpoint, key: str, **http: Any) -> None:
        headers = _HEADERS | {"Authorization": f"Bearer {key}"}
        if endpoint.profile == "azure" or endpoint.api_version:
            headers["api-key"] = key  # a dated API takes only Entra's tokens as a bearer's
        if endpoint.profile == "openai":
            headers |= {name: os.environ[of] for name, of in _BILLED_TO.items() if os.getenv(of)}
        self._http = httpx2.AsyncClient(
            base_url=endpoint.base_url,
            headers=headers,
            params={"api-version": endpoint.api_version} if endpoint.api_version else None,
            **http,
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def models(self) -> dict[str, str]:
        """Each model that the server lists, with its `owned_by`, which tells the kind of server."""

        async def listing() -> Any:
            async with self._http.stream("GET", "models") as response:
                return dig(await _read(response.aiter_bytes()), "data")

        try:
            models = await within(listing(), _LISTING_TIMEOUT_S)
        except Exception:  # a server need not have such a list
            return {}
        listed = models if isinstance(models, list) else []
        return {
            one_line(self._key.hide(str(dig(each, "id")))): str(dig(each, "owned_by"))
            for each in listed
        }

    async def complete(
        self, endpoint: Endpoint, body: dict[str, Any], deadline: float, warn: Callable[[str], None]
    ) -> Completion:
        """Raises `Fault`. `deadline` is on the monotonic clock. Cancelling hangs up."""
        resends = 0
        while True:
            await self._wait_out_hold(deadline)
            try:
                return await within(self._send(endpoint, body), deadline - time.monotonic())
            except asyncio.TimeoutError:
                raise Fault(
                    Code.MODEL_TIMEOUT,
                    f"{endpoint.base_url} gave no whole reply within {endpoint.timeout_s:g} s; "
                    "raise model.timeout_s, or use a faster model",
                ) from None
            except Fault as fault:
                if fault.wait_s is not None:  # the wait binds every call to this endpoint
                    until = time.monotonic() + min(fault.wait_s, _LONGEST_HOLD_S)
                    self._held_until, self._held_by = max(self._held_until, until), fault
                    pause_s = 0.0
                else:
                    limited = fault.code == Code.MODEL_RATE_LIMIT
                    first_s = _RATE_LIMIT_BACKOFF_S if limited else _FIRST_BACKOFF_S
                    pause_s = first_s * 2**resends * random.uniform(0.75, 1.0)
                spent = resends == endpoint.retries or time.monotonic() + pause_s >= deadline
                if spent or not fault.passing:
                    raise
                warn(fault.message)
            resends += 1
            await asyncio.sleep(pause_s)

    async def _wait_out_hold(self, deadline: float) -> None:
        while (left_s := self._held_until - time.monotonic()) > 0:
            if self._held_until >= deadline:
                raise Fault(
                    self._held_by.code,
                    f"{self._held_by.message}; it asks for a wait of {self._held_by.wait_s:.3g} s, "
                    "which model.timeout_s does not allow",
                )
            await asyncio.sleep(left_s)

    async def _send(self, endpoint: Endpoint, body: dict[str, Any]) -> Completion:
        try:
            async with self._http.stream(
                "POST",
                "chat/completions",
                json={"model": endpoint.name, **body},
                timeout=httpx2.Timeout(None, connect=endpoint.connect_timeout_s),
            ) as response:
                answer = await _read(response.aiter_bytes())
        except Exception as error:  # each layer under the HTTP client has errors of its own
            raise self._explain(endpoint, error) from None
        if error_in(answer):
            raise refusal(endpoint, self._key, response.status_code, response.headers, answer)
        if not isinstance(dig(answer, "choices", 0), dict):
            raise Fault(
                Code.MODEL_SERVER,
                f"{endpoint.base_url} sent no chat completion but: "
                f"{one_line(self._key.hide(str(answer))):.200}; " + address_advice(endpoint),
                blame=Blame.ADDRESS,
                passing=isinstance(answer, dict),
            )
        completion = read_completion(answer, endpoint)
        return replace(
            completion,
            text=self._key.hide_in_answer(completion.text),
            refusal=one_line(self._key.hide(completion.refusal)),
            finish_reason=self._key.hide_in_answer(completion.finish_reason),
        )

    def _explain(self, endpoint: Endpoint, error: BaseException) -> Fault:
        causes = [error]
        while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
            causes.append(cause)
        for cause in causes:
            if isinstance(cause, Fault):
                return cause
            if isinstance(cause, _Refused):
                status, headers = cause.response.status_code, cause.response.headers
                return refusal(endpoint, self._key, status, headers, cause.body)
        silent = isinstance(error, httpx2.TimeoutException | TimeoutError)
        if silent:
            why = f"no connection within {endpoint.connect_timeout_s:g} s"
        else:
            why = one_line(self._key.hide(str(causes[-1]) or type(causes[-1]).__name__))
        remedy = "start its server, or correct --base-url (model.base_url)"
        if uncertified := any(isinstance(each, ssl.SSLCertVerificationError) for each in causes):
            remedy = "put the path of its certificate authority's file in SSL_CERT_FILE"
        elif any(isinstance(each, ssl.SSLError) for each in causes):
            remedy = "if the server does not speak TLS, start model.base_url with http://"
        return Fault(
            Code.MODEL_UNREACHABLE,
            f"cannot reach the model at {endpoint.base_url} ({why}); {remedy}",
            passing=not (silent or uncertified),
        )
