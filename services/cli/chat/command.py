"""The options of `trueloom chat`, and what they wire together."""

import asyncio
from functools import partial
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
        typer.Option(
            metavar="NAME",
            help="The model, if there are several. Repeat it to let the router pick.",
        ),
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, metavar="DIR", help="Let the agent list and search this."
        ),
    ] = None,
    space: Annotated[str, typer.Option(metavar="ID", help="The space to recall from.")] = "",
    system: Annotated[
        str, typer.Option(metavar="TEXT", help="The system prompt.")
    ] = "You are an assistant.",
    mode: Annotated[
        Mode | None,
        typer.Option(
            metavar="MODE", help="live, guarded, buffered or shadow; else the gate's own."
        ),
    ] = None,
    max_tokens: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The longest reply.")
    ] = None,
    server: ServerOption = None,
) -> None:
    """Talk to a model through all four services, and watch what they do.

    Start `trueloom up` first. The endpoint's key, if it needs one, is TRUELOOM_CHAT_API_KEY.
    """
    if not url.startswith(("http://", "https://")):
        raise BadInput(f"--url must start with http:// or https://, and {url} does not")
    address = server or CallerSettings().server
    tools = file_tools(folder) if folder else []
    with asyncio.Runner() as runner:
        client, endpoint = runner.run(_connect(address, url, max_tokens))
        try:
            new_conversation = partial(
                Conversation,
                client,
                endpoint.stream,
                models=model or [runner.run(endpoint.only_model())],
                system=system,
                tools=tools,
                catalogue=_not_connected,
                space_id=space,
                mode=mode,
            )
            converse(runner, new_conversation)
        except grpc.RpcError as error:
            raise failure_of(error, address) from None
        finally:
            runner.run(client.close())
            runner.run(endpoint.http.aclose())


async def _connect(address: str, url: str, max_tokens: int | None) -> tuple[Client, Endpoint]:
    """A coroutine, because a channel belongs to the loop in which it is made."""
    key = ChatSettings().chat_api_key.get_secret_value().strip()
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    base = url.rstrip("/").removesuffix("/chat/completions")
    try:
        http = httpx.AsyncClient(base_url=base, headers=headers, timeout=_TIMEOUT)
    except httpx.InvalidURL as error:
        raise BadInput(f"--url: {error}") from None
    try:
        return Client(address), Endpoint(http, max_tokens)
    except ValueError as error:
        raise BadInput(str(error)) from None


def _not_connected(server: str, name: str, arguments: dict[str, Any]) -> object:
    raise ConnectionError(f"this terminal cannot run {name}. Tell the user so")
