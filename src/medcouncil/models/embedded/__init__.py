"""A model on this machine: llama.cpp's server, in a process that lives as long as the command."""

import asyncio
import json
import logging
import secrets
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass
from subprocess import PIPE
from typing import Any

from yarl import URL

from medcouncil.errors import ModelError
from medcouncil.models.base import Completion, Request
from medcouncil.models.embedded.catalog import Weights
from medcouncil.models.openai import OpenAIModel

log = logging.getLogger("medcouncil")

# -P keeps Python files that lie in the working folder out of the server.
SERVER = (sys.executable, "-P", "-m", "medcouncil.models.embedded.server")


@dataclass(kw_only=True)
class EmbeddedModel(OpenAIModel):
    weights: Weights

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        # In a session of its own, Ctrl-C reaches only us, and we decide when it stops.
        server = await asyncio.create_subprocess_exec(
            *SERVER, stdin=PIPE, stdout=PIPE, start_new_session=True
        )
        try:
            await self._start(server)
            self._turn = asyncio.Lock()
            async with super().running():
                yield
        finally:
            with suppress(ProcessLookupError):
                server.kill()
            await server.communicate(b"")

    async def complete(self, request: Request, max_tokens: int) -> Completion:
        # Queue here, not in the server, where the wait would count towards the timeout.
        async with self._turn:
            return await super().complete(request, max_tokens)

    async def _start(self, server: asyncio.subprocess.Process) -> None:
        assert server.stdin and server.stdout
        self.key = secrets.token_hex(16)  # Sent by pipe: any user can read a command line.
        order = {"weights": asdict(self.weights), "context": self.context, "key": self.key}
        server.stdin.write(json.dumps(order).encode() + b"\n")
        async for line in server.stdout:
            match json.loads(line):
                case {"notice": notice}:
                    log.warning(notice)
                case {"error": error}:
                    raise ModelError(error)
                case {"url": url, "context": context}:
                    self.url, self.context = URL(url), context
                    return
        raise ModelError(
            f"llama.cpp stopped while it loaded {self.name} (status {await server.wait()}): "
            "free some memory, or choose a smaller model or context."
        )

    def _thinking(self) -> dict[str, Any]:
        wanted = self.settings.thinking not in (None, "off")
        return {"chat_template_kwargs": {"enable_thinking": wanted}}
