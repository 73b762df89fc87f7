"""The proxy's settings."""

from typing import Annotated, Literal

from pydantic import Field, field_validator
from pydantic_settings import NoDecode

from trueloom.runtime.settings import Settings


class ProxySettings(Settings):
    upstream: str = ""
    """The provider's base URL, with its /v1. It serves every API that has none of its own."""
    upstream_chat: str = ""
    """The provider of Chat Completions."""
    upstream_responses: str = ""
    """The provider of the Responses API."""
    upstream_anthropic: str = ""
    """The provider of Anthropic's Messages API."""
    proxy_prompts: Annotated[tuple[Literal["sentinel", "sermon"], ...], NoDecode] = ()
    """What to add to each prompt: sentinel, sermon or both, separated by a comma."""
    proxy_max_body_bytes: int = Field(64 * 1024 * 1024, ge=1)
    """The largest request. One under way takes several times its size in memory."""
    proxy_timeout_seconds: float = Field(2, gt=0)
    """How long a request waits for a service. Too low, and a busy one is taken to be down."""
    gate_address: str = ""
    """Where `serve proxy` finds the gate, if not at `TRUELOOM_SERVER`."""
    retry_address: str = ""
    """The same for retry."""
    tailor_address: str = ""
    """The same for tailor."""
    recall_address: str = ""
    """The same for recall."""

    @field_validator("proxy_prompts", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return value.lower().replace(",", " ").split() if isinstance(value, str) else value
