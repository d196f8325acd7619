"""From PROVIDER:NAME to a model. Nothing is started or sent here."""

import os
from collections.abc import Callable

from yarl import URL

from medcouncil.errors import InputError
from medcouncil.models import ollama, openai
from medcouncil.models.base import Model, ModelSettings
from medcouncil.models.embedded import EmbeddedModel, catalog
from medcouncil.models.embedding import Embedder, LocalEmbedder, ServedEmbedder
from medcouncil.models.http import is_loopback, shown
from medcouncil.models.prices import FREE, Price, published
from medcouncil.settings import unknown

DEFAULT_MODEL = f"local:{catalog.DEFAULT}"


def find_model(
    name: str, settings: ModelSettings, base_url: str | None, price: Price | None
) -> Model:
    provider, _, served_name = name.partition(":")
    if not served_name:
        raise InputError(
            f"The model {name!r} is not written as PROVIDER:NAME: "
            "use a name such as openai:gpt-4o-mini, ollama:qwen3:8b or local:qwen3-4b."
        )
    if provider not in PROVIDERS:
        raise unknown("provider", provider, PROVIDERS)
    return PROVIDERS[provider](name, settings, base_url, price)


def find_embedder(name: str, base_url: str | None) -> Embedder:
    if not name.startswith("openai:"):
        return LocalEmbedder(name)
    url, key, lacks = _openai_server(name, base_url)
    if lacks:
        raise InputError(lacks)
    return ServedEmbedder(name, url, key)


def is_served(name: str) -> bool:
    return name.partition(":")[0] in PROVIDERS.keys() - {"local"}


def _local(name: str, settings: ModelSettings, _: str | None, price: Price | None) -> Model:
    weights = catalog.find_weights(name.removeprefix("local:"))
    return EmbeddedModel(
        name=name,
        settings=settings,
        endpoint="this machine",
        source=weights.identity,
        price=price or FREE,
        context=settings.context or weights.context,
        is_local=True,
        slots=1,
        sees_images=weights.sees_images,
        demonstration=weights.demonstration,
        weights=weights,
        url=URL(),  # The address and the key are known once the server runs.
        key=None,
    )


def _openai(name: str, settings: ModelSettings, base_url: str | None, price: Price | None) -> Model:
    url, key, lacks = _openai_server(name, base_url)
    list_price, context = published("openai", name.removeprefix("openai:"))
    return openai.OpenAIModel(
        name=name,
        settings=settings,
        endpoint=shown(url),
        source=shown(url),
        price=price or list_price,
        context=settings.context or context,
        lacks=lacks,
        url=url,
        key=key,
    )


def _openai_server(name: str, base_url: str | None) -> tuple[URL, str | None, str | None]:
    """Its address, its key, and a complaint if it needs one and has none."""
    url, key = _address(base_url or openai.OFFICIAL_URL), _key(openai.KEY_NAME)
    lacks = f"{name} needs a key: set {openai.KEY_NAME}, or name another server with --base-url."
    return url, key, lacks if not key and url == URL(openai.OFFICIAL_URL) else None


def _ollama(name: str, settings: ModelSettings, base_url: str | None, price: Price | None) -> Model:
    url = _address(base_url or _ollama_host())
    # A local Ollama passes a model tagged "cloud" on to a hosted service.
    is_local = is_loopback(url) and not name.endswith("cloud")
    return ollama.OllamaModel(
        name=name,
        settings=settings,
        endpoint=shown(url),
        source=shown(url),
        price=price or (FREE if is_local else None),
        context=settings.context or ollama.DEFAULT_CONTEXT,
        is_local=is_local,
        url=url,
        key=_key(ollama.KEY_NAME),
    )


def _ollama_host() -> str:
    """Ollama lets OLLAMA_HOST leave out the scheme and the port, or name what it listens on."""
    host = os.environ.get("OLLAMA_HOST", "").strip() or "127.0.0.1"
    if "://" not in host:
        host = f"http://{host}" if ":" in host else f"http://{host}:{ollama.PORT}"
    return host.replace("//0.0.0.0", "//127.0.0.1").replace("//:", "//127.0.0.1:")


def _address(text: str) -> URL:
    try:
        url = URL(text.strip().rstrip("/").removesuffix("/chat/completions"))
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError("The server's address is no URL: write it like http://localhost:8000/v1.")
    return url


def _key(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a character that no key has: set it again.")
    return key or None


PROVIDERS: dict[str, Callable[[str, ModelSettings, str | None, Price | None], Model]] = {
    "local": _local,
    "openai": _openai,
    "ollama": _ollama,
}
