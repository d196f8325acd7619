"""The embedded llama.cpp server, as a model that speaks the chat completions protocol."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from yarl import URL

from medcouncil.models import embedded
from medcouncil.models.base import Completion, Request
from medcouncil.models.openai import OpenAIModel


@dataclass(kw_only=True)
class EmbeddedModel(OpenAIModel):
    weights: embedded.LocalModel

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with embedded.serve(self.weights, self.settings.context) as server:
            self.url, self.key = URL(server.url), server.key
            self.context, self.slots = server.context, server.slots
            self._free_slot = asyncio.Semaphore(server.slots)
            async with super().running():
                yield

    async def complete(self, request: Request, max_tokens: int) -> Completion:
        # Queue here, not in the server, where the wait would count towards the timeout.
        async with self._free_slot:
            return await super().complete(request, max_tokens)

    def _thinking(self) -> dict[str, Any]:
        wanted = self.settings.thinking not in (None, "off")
        return {"chat_template_kwargs": {"enable_thinking": wanted}}
