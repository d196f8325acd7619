"""The chat completions protocol, which OpenAI defines and most servers speak."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel
from yarl import URL

from medcouncil.consultation import Failure
from medcouncil.models.base import Completion, Model, Request, estimate_tokens
from medcouncil.models.http import Connection, RejectedError

KEY_NAME = "OPENAI_API_KEY"
OFFICIAL_URL = "https://api.openai.com/v1"
FINISH_FAILURES: dict[str | None, Failure] = {"length": "truncated", "content_filter": "filtered"}
EFFORTS = {"off": "none", "on": "medium"}
ABOUT_FORMAT = re.compile(r"response_format|json_schema|json_object|structured output", re.I)
FILTERED = re.compile(r"content_filter|invalid_prompt")
FORMATS = ("json_schema", "json_object", None)


class _Part(BaseModel):
    type: str = ""
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content if part.type == "text")
        return self.content or ""


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _PromptDetails(BaseModel):
    cached_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None


class _Response(BaseModel):
    choices: list[_Choice]
    usage: _Usage | None = None
    system_fingerprint: str | None = None


class _Listed(BaseModel):
    id: str


class _Listing(BaseModel):
    data: list[_Listed]


@dataclass(kw_only=True)
class OpenAIModel(Model):
    url: URL = field(repr=False)
    key: str | None = field(repr=False)

    def __post_init__(self) -> None:
        # What this server takes. Each gives way, once, if the server refuses it by name.
        self._format = 0
        official = self.url.host == URL(OFFICIAL_URL).host
        self._length_field = "max_completion_tokens" if official else "max_tokens"

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        url = self.url.joinpath("chat/completions").with_query(self.url.query)
        async with Connection(
            url, self.key, KEY_NAME, self.settings, self.has_peers
        ) as self._connection:
            yield

    async def offered(self) -> set[str]:
        url = self.url.joinpath("models").with_query(self.url.query)
        listing = await self._connection.look_at(url, _Listing)
        return {model.id for model in listing.data} if listing else set()

    async def complete(self, request: Request, max_tokens: int) -> Completion:
        while True:
            tried_format, tried_field = self._format, self._length_field
            try:
                response = await self._connection.post(self._body(request, max_tokens), _Response)
                return self._completion(response, request)
            except RejectedError as error:
                if FILTERED.search(error.body):
                    return Completion("", "filtered", prompt_tokens=0, completion_tokens=0)
                if tried_field == "max_tokens" and "max_completion_tokens" in error.body:
                    self._length_field = "max_completion_tokens"
                elif FORMATS[tried_format] and ABOUT_FORMAT.search(error.body):
                    self._format = max(self._format, tried_format + 1)
                else:
                    raise self._connection.verdict_on(error) from None

    def _body(self, request: Request, max_tokens: int) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.served_name,
            "messages": [
                {"role": "system", "content": request.system},
                {"role": "user", "content": _content(request)},
            ],
            self._length_field: max_tokens,
            **self._thinking(),
        }
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if kind := FORMATS[self._format]:
            body["response_format"] = {"type": kind}
        if kind == "json_schema":
            strict = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"]["json_schema"] = strict
        return body

    def _thinking(self) -> dict[str, Any]:
        level = self.settings.thinking
        return {"reasoning_effort": EFFORTS.get(level, level)} if level else {}

    def _completion(self, response: _Response, request: Request) -> Completion:
        usage = response.usage or _Usage()
        choice = response.choices[0] if response.choices else _Choice()
        refusal = choice.message.refusal
        failure: Failure | None = (
            "refused" if refusal else FINISH_FAILURES.get(choice.finish_reason)
        )
        if _was_cut(usage.prompt_tokens or 0, request, response.system_fingerprint):
            failure = "cut"
        details = usage.prompt_tokens_details or _PromptDetails()
        return Completion(
            text=refusal or choice.message.text,
            failure=failure,
            prompt_tokens=usage.prompt_tokens,
            cached_tokens=details.cached_tokens or 0,
            completion_tokens=usage.completion_tokens,
        )


def _content(request: Request) -> str | list[dict[str, Any]]:
    if not request.images:
        return request.text
    urls = [f"data:{image.media_type};base64,{image.base64}" for image in request.images]
    return [
        {"type": "text", "text": request.before_images},
        *({"type": "image_url", "image_url": {"url": url}} for url in urls),
        {"type": "text", "text": request.after_images},
    ]


def _was_cut(prompt_tokens: int, request: Request, fingerprint: str | None) -> bool:
    """Ollama cuts a long prompt and answers 200. The only sign is a count equal to its context."""
    is_a_context_length = prompt_tokens >= 1024 and prompt_tokens % 512 == 0
    return is_a_context_length and (
        fingerprint == "fp_ollama" or estimate_tokens(request.text) > 2 * prompt_tokens
    )
