"""The options of `trueloom chat`, and what they wire together."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import grpc
import httpx
import typer
from pydantic import SecretStr

from trueloom.cli.chat.endpoint import Endpoint
from trueloom.cli.chat.session import converse
from trueloom.cli.failures import BadInput
from trueloom.cli.remote import ServerOption, failure_of
from trueloom.cli.run import run_loop
from trueloom.client import Client, Conversation, file_tools
from trueloom.gate import Mode
from trueloom.runtime.channels import CallerSettings
from trueloom.runtime.settings import Settings

# A small model on a CPU can take minutes over a long prompt before its first token.
_TIMEOUT = httpx.Timeout(280, connect=10)


class ChatSettings(Settings):
    chat_api_key: SecretStr = SecretStr("")
    """The bearer key that `trueloom chat` sends to the model's endpoint."""


def chat(
    url: Annotated[
        str, typer.Option("--url", metavar="URL", help="An OpenAI-compatible endpoint.")
    ] = "http://127.0.0.1:8080/v1",
    model: Annotated[
        list[str] | None,
        typer.Option(help="The model, if it serves several. Repeat it to let the router pick."),
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Let the agent list and search this."),
    ] = None,
    space: Annotated[str, typer.Option(help="The space to recall from.")] = "",
    system: Annotated[str, typer.Option(help="The system prompt.")] = "You are an assistant.",
    mode: Annotated[Mode | None, typer.Option(help="The gate's mode, if not its own.")] = None,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="The longest reply.")] = None,
    server: ServerOption = None,
) -> None:
    """Talk to a model through all four services, and watch what they do."""
    if not url.startswith(("http://", "https://")):
        raise BadInput(f"--url must start with http:// or https://, and {url} does not")
    address = server or CallerSettings().server
    tools = file_tools(folder) if folder else []
    options = {"tools": tools, "space_id": space, "system": system, "mode": mode}
    try:
        run_loop(_chat(url, model or (), max_tokens, address, options))
    except grpc.RpcError as error:
        raise failure_of(error, address) from None
    except httpx.InvalidURL as error:
        raise BadInput(f"--url: {error}") from None


async def _chat(
    url: str, models: Sequence[str], max_tokens: int | None, address: str, options: dict[str, Any]
) -> None:
    key = ChatSettings().chat_api_key.get_secret_value().strip()
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    base = url.rstrip("/").removesuffix("/chat/completions")
    http = httpx.AsyncClient(base_url=base, headers=headers, timeout=_TIMEOUT)
    async with http, Client(address) as client:
        endpoint = Endpoint(http, max_tokens)
        models = models or [await endpoint.only_model()]
        await converse(
            lambda: Conversation(
                client, endpoint.stream, models=models, catalogue=_not_connected, **options
            )
        )


def _not_connected(server: str, name: str, arguments: dict[str, Any]) -> object:
    raise ConnectionError(f"this terminal cannot run {name}. Tell the user so")
