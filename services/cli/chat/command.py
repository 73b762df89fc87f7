"""The options of `trueloom chat`, and what they wire together."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import grpc
import typer
from pydantic import SecretStr

from trueloom.cli.chat.session import converse
from trueloom.cli.failures import BadInput
from trueloom.cli.models import model_failure, only_model, open_endpoint
from trueloom.cli.remote import ServerOption, failure_of
from trueloom.client import Client, Conversation, Step, file_tools
from trueloom.gate import Mode
from trueloom.llm.endpoint import EndpointError
from trueloom.runtime.channels import CallerSettings
from trueloom.runtime.settings import Settings

# A small model on a CPU can take minutes over a long prompt before its first token.
_TIMEOUT_SECONDS = 280
_KEY_SETTING = "TRUELOOM_CHAT_API_KEY"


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
    space: Annotated[str, typer.Option(metavar="ID", help="The space to remember in.")] = "",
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
    endpoint = open_endpoint(url, ChatSettings().chat_api_key, _TIMEOUT_SECONDS)
    address = server or CallerSettings().server
    tools = file_tools(folder) if folder else []
    limit = {"max_tokens": max_tokens} if max_tokens else {}

    async def ask(step: Step) -> AsyncIterator[object]:
        try:
            async for chunk in endpoint.stream(step.chat_completions() | limit):
                yield chunk
        except EndpointError as error:
            raise model_failure(error, _KEY_SETTING) from None

    with asyncio.Runner() as runner:
        client = runner.run(_connect(address))
        try:
            new_conversation = partial(
                Conversation,
                client,
                ask,
                models=model or [runner.run(only_model(endpoint))],
                system=system,
                tools=tools,
                catalogue=_not_connected,
                space_id=space,
                memory_tools=bool(space),
                mode=mode,
            )
            converse(runner, new_conversation)
        except grpc.RpcError as error:
            raise failure_of(error, address) from None
        except EndpointError as error:
            raise model_failure(error, _KEY_SETTING) from None
        finally:
            runner.run(client.close())
            runner.run(endpoint.close())


async def _connect(address: str) -> Client:
    """A coroutine, because a channel belongs to the loop in which it is made."""
    try:
        return Client(address)
    except ValueError as error:
        raise BadInput(str(error)) from None


def _not_connected(server: str, name: str, arguments: dict[str, Any]) -> object:
    raise ConnectionError(f"this terminal cannot run {name}. Tell the user so")
