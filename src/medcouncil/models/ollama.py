"""Ollama's own protocol. Its OpenAI layer cannot set the context, and cuts long prompts unasked."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel
from yarl import URL

from medcouncil.models.base import Completion, Model, Request
from medcouncil.models.http import Connection, RejectedError

KEY_NAME = "OLLAMA_API_KEY"
PORT = 11434
DEFAULT_CONTEXT = 16384


class _Message(BaseModel):
    content: str = ""


class _Response(BaseModel):
    message: _Message
    done_reason: str | None = None
    prompt_eval_count: int | None = None
    eval_count: int | None = None


@dataclass(kw_only=True)
class OllamaModel(Model):
    url: URL = field(repr=False)
    key: str | None = field(repr=False)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        url = self.url.with_path(self.url.path.rstrip("/").removesuffix("/v1") + "/api/chat")
        async with Connection(
            url, self.key, KEY_NAME, self.settings, self.has_peers
        ) as self._connection:
            yield

    async def complete(self, request: Request, max_tokens: int) -> Completion:
        options: dict[str, Any] = {"num_ctx": self.context, "num_predict": max_tokens}
        if request.temperature is not None:
            options["temperature"] = request.temperature
        images = [image.base64 for image in request.images]
        body: dict[str, Any] = {
            "model": self.served_name,
            "messages": [
                {"role": "system", "content": request.system},
                {"role": "user", "content": request.text, "images": images},
            ],
            "format": request.schema,
            "options": options,
            "stream": False,
            "truncate": False,
            "shift": False,
        }
        if level := self.settings.thinking:
            body["think"] = {"on": True, "off": False}.get(level, level)
        try:
            response = await self._connection.post(body, _Response)
        except RejectedError as error:
            raise self._connection.verdict_on(error) from None
        return Completion(
            text=response.message.content,
            failure="truncated" if response.done_reason == "length" else None,
            prompt_tokens=response.prompt_eval_count,
            completion_tokens=response.eval_count,
        )
