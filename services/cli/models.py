"""Reaches the model that a command was given, and words its failures."""

from pydantic import SecretStr

from trueloom.cli.failures import BadInput, Failure, Unreachable
from trueloom.llm.endpoint import Endpoint, EndpointError, ErrorStatus, Malformed, NoAnswer


def open_endpoint(url: str, key: SecretStr, timeout: float) -> Endpoint:
    try:
        return Endpoint(url, key.get_secret_value(), timeout=timeout)
    except ValueError as error:
        raise BadInput(f"--url: {error}") from None


async def only_model(endpoint: Endpoint) -> str:
    """The model of a server that has just one, as a local one does."""
    try:
        names = await endpoint.models()
    except Malformed:
        names = []
    if len(names) != 1:
        offered = ", ".join(names[:5]) or "none"
        raise BadInput(f"name a model with --model. {endpoint.url} lists: {offered}")
    return names[0]


def model_failure(error: EndpointError, key_setting: str) -> Failure:
    if isinstance(error, NoAnswer):
        return Unreachable(f"{error}. Start it, or name another with --url.")
    if isinstance(error, ErrorStatus) and 400 <= error.status < 500:
        return BadInput(f"{error} Set {key_setting}." if error.status in (401, 403) else str(error))
    return Unreachable(str(error))
