"""The connection to a server of chat completions. It lives on the driver, so its limits hold for a whole cluster."""

import asyncio
import json
import random
import threading
import time
from collections import Counter
from collections.abc import Coroutine, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import openai

from speakeasy_batch.activity import did
from speakeasy_batch.progress import LOG_INTERVAL_SECONDS, say
from speakeasy_batch.writers.endpoint import KEY_VARIABLE, Endpoint
from speakeasy_batch.writers.replies import Reply, read_reply

T = TypeVar("T")

TRIES = 5
FIRST_PAUSE_SECONDS = 0.5  # it doubles with each try
LONGEST_PAUSE_SECONDS = 300.0  # a longer Retry-After stops the run
CONNECT_SECONDS = 5.0
MAX_FAILED_IN_A_ROW = 10  # each after all its tries
CHARACTERS_A_TOKEN = 4  # for a server that does not count them


class NoReply(Exception):
    """Its text is safe to show and to store."""

    was_sent = True

    def __init__(self, reason: str, status: int = 0, detail: str = "", pause: float | None = None) -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.reason, self.status, self.detail, self.pause = reason, status, detail, pause

    @property
    def may_pass(self) -> bool:
        return self.status in (0, 408, 409, 429) or self.status >= 500


class NotSent(NoReply):
    """The run had stopped asking."""

    was_sent = False


@dataclass
class Usage:
    requests: int = 0  # every try
    input_tokens: int = 0
    output_tokens: int = 0
    failures: Counter[str] = field(default_factory=Counter)  # of those requests, by reason

    def line(self) -> str:
        reasons = ", ".join(f"{reason} {count:,}" for reason, count in self.failures.most_common())
        failed = f" {self.failures.total():,} failed: {reasons}." if reasons else ""
        tokens = f"{self.input_tokens:,} tokens in and {self.output_tokens:,} out"
        return f"Requests to the server: {self.requests:,}, with {tokens}.{failed}"


class Server:
    """Its coroutines run on a thread of its own, through `submit`."""

    def __init__(self, endpoint: Endpoint, max_requests: int | None, concurrency: int, timeout: float) -> None:
        self.endpoint, self.usage = endpoint, Usage()
        self.is_spent = False  # a request was held back by `max_requests`
        self.fault = ""  # why no further request could succeed
        self._max_requests, self._timeout = max_requests, timeout
        # The client's own retries would escape the count, and its timeout starts again with each byte.
        self._client = openai.AsyncOpenAI(
            base_url=endpoint.url,
            api_key=endpoint.key or "none",
            max_retries=0,
            timeout=openai.Timeout(None, connect=CONNECT_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=not endpoint.is_this_machine),
        )
        self._places = asyncio.Semaphore(concurrency)
        self._failed_in_a_row = 0
        self._paused_until = self._reported_at = time.monotonic()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    @property
    def has_stopped(self) -> bool:
        return self.is_spent or bool(self.fault)

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def close(self) -> None:
        """Requests that are under way are dropped."""
        self.submit(self._hang_up()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def models(self) -> list[str]:
        """The names that the server lists, if it has a list. NoReply means that nothing answers there."""
        try:
            body = await self._send(self._client.models.with_raw_response.list(), CONNECT_SECONDS)
        except NoReply as failure:
            if not failure.status:
                raise
            return []
        try:
            return [self._shown(model["id"]) for model in json.loads(body)["data"]]
        except (ValueError, LookupError, TypeError, RecursionError):
            return []

    async def chat(self, request: Mapping[str, Any]) -> tuple[Reply, str]:
        """The reply, and the name of the model that gave it. A fault that may pass is tried again."""
        async with self._places:
            tries = 0
            while True:
                await self._wait_for_turn()
                tries += 1
                try:
                    answered = await self._try(request)
                except NoReply as failure:
                    self.usage.failures[failure.reason] += 1
                    self._note(failure, is_final=tries == TRIES or not failure.may_pass)
                    if self.fault or tries == TRIES or not failure.may_pass:
                        raise
                    await self._pause(failure, tries)
                else:
                    self._failed_in_a_row = 0
                    did(1, "replies")
                    return answered

    async def _wait_for_turn(self) -> None:
        while not self.has_stopped and (left := self._paused_until - time.monotonic()) > 0:
            await asyncio.sleep(min(left, 1.0))
        self.is_spent = self.is_spent or (not self.fault and self.usage.requests == self._max_requests)
        if self.has_stopped:
            raise NotSent(self.fault or "stopped at --max-requests")
        if time.monotonic() - self._reported_at >= LOG_INTERVAL_SECONDS and self.usage.requests > 1:
            self._reported_at = time.monotonic()
            say(self.usage.line())
        self.usage.requests += 1

    async def _try(self, request: Mapping[str, Any]) -> tuple[Reply, str]:
        content = await self._send(self._client.chat.completions.with_raw_response.create(**request), self._timeout)
        try:
            body = json.loads(content)
            reply = read_reply(body)
        except (ValueError, RecursionError):
            raise NoReply("malformed reply") from None
        counts = body["usage"] if isinstance(body.get("usage"), dict) else {}
        self.usage.input_tokens += _tokens(counts.get("prompt_tokens"), json.dumps(request["messages"]))
        self.usage.output_tokens += _tokens(counts.get("completion_tokens"), reply.text)
        return reply, self._shown(body.get("model") or "")

    async def _send(self, sending: Coroutine[Any, Any, Any], seconds: float) -> bytes:
        """The library's errors hold the request and its key, so none is passed on, even as a cause."""
        try:
            async with asyncio.timeout(seconds):
                return bytes((await sending).content)
        except (TimeoutError, openai.APITimeoutError):
            failure = NoReply("timeout")
        except openai.APIStatusError as error:
            status, said = error.status_code, error.body
            if isinstance(said, dict):
                said = " ".join(str(said.get(name) or "") for name in ("code", "message")).removeprefix(f"{status} ")
            # A refusal of a key tends to quote part of it.
            detail = "" if status == 401 or "<html" in str(said).lower() else self._shown(said or "")
            failure = NoReply(f"HTTP {status}", status, detail, retry_after(error.response.headers))
        except openai.APIError as error:
            failure = NoReply("no connection", detail=self._shown(error.__cause__ or ""))
        raise failure

    def _note(self, failure: NoReply, *, is_final: bool) -> None:
        self._failed_in_a_row += is_final and failure.status != 400  # which is about one request
        if failure.status == 401:
            given = "refused the key in" if self.endpoint.key else "wants a key. Put it in"
            self.fault = f"it {given} {KEY_VARIABLE}"
        elif failure.status == 402 or "insufficient_quota" in failure.detail:
            self.fault = f"the account has no credit ({failure})"
        elif failure.pause and failure.pause > LONGEST_PAUSE_SECONDS:
            self.fault = f"it asks for a pause of {failure.pause:,.0f} seconds ({failure})"
        elif self._failed_in_a_row >= MAX_FAILED_IN_A_ROW:
            self.fault = f"{MAX_FAILED_IN_A_ROW} entries in a row got no reply ({failure})"

    async def _pause(self, failure: NoReply, tries: int) -> None:
        """A server that asks for a pause gets it from every request."""
        seconds = max(failure.pause or 0, FIRST_PAUSE_SECONDS * 2 ** (tries - 1) * random.uniform(0.75, 1))
        if failure.pause is None and failure.status != 429:
            await asyncio.sleep(seconds)
            return
        if failure.pause is None:
            seconds *= 8  # so that the tries span the minute over which most limits are counted
        now = time.monotonic()
        if seconds >= LOG_INTERVAL_SECONDS and self._paused_until <= now:
            say(f"The server is busy ({failure.reason}). Waiting {seconds:.0f} seconds.")
        self._paused_until = max(self._paused_until, now + seconds)

    async def _hang_up(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await self._client.close()
        await self._loop.shutdown_asyncgens()

    def _shown(self, said: object) -> str:
        return " ".join(self.endpoint.without_key(str(said)).encode(errors="replace").decode().split())[:300]


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks for, as a number or a date."""
    text = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(text))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(text).timestamp() - time.time())
    return None


def _tokens(counted: object, text: str) -> int:
    return counted if type(counted) is int and counted > 0 else len(text) // CHARACTERS_A_TOKEN
