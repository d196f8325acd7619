"""What a call costs."""

from collections.abc import Callable

from pydantic import Field

from medcouncil.settings import Settings

Price = Callable[[int, int, int], float]
"""Dollars for a call's prompt tokens, the cached ones among them, and its completion tokens."""


class Rates(Settings):
    """A price that the user set, in dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached: float | None = Field(None, ge=0)

    def __call__(self, prompt: int, cached: int, completion: int) -> float:
        cached_rate = self.input if self.cached is None else self.cached
        fresh = prompt - cached
        return (fresh * self.input + cached * cached_rate + completion * self.output) / 1e6


FREE = Rates(input=0, output=0)


def published(provider: str, name: str) -> tuple[Price | None, int | None]:
    """A model's list price and context length, from the table that genai-prices ships."""
    from genai_prices import Usage, calc_price

    try:
        listing = calc_price(Usage(input_tokens=1), name, provider_id=provider)
    except LookupError:
        return None, None

    def price(prompt: int, cached: int, completion: int) -> float:
        usage = Usage(input_tokens=prompt, cache_read_tokens=cached, output_tokens=completion)
        return float(listing.model_price.calc_price(usage)["total_price"])

    return price if listing.total_price else None, listing.model.context_window
