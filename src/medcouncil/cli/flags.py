"""Flags that several commands share."""

from typing import Annotated

from typer import Option

METHOD_HELP = "A name from `list methods`, or FILE.py:NAME.  [default: mdagents]"
MODEL_HELP = "local:NAME, openai:NAME or ollama:NAME.  [default: local:qwen3-4b]"

BaseUrl = Annotated[str | None, Option(metavar="URL", help="The server of the model.")]
Set = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting of the method.")
]
ModelSet = Annotated[
    list[str] | None,
    Option(
        metavar="KEY=VALUE", help="temperature, thinking, max_tokens, context, timeout or retries."
    ),
]
Cap = Annotated[
    list[str] | None,
    Option(metavar="KEY=VALUE", help="case_cost, case_calls, case_tokens, run_cost or run_tokens."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON document; progress goes to stderr.")]
