"""Tailor's settings."""

from typing import Self

from pydantic import Field, HttpUrl, SecretStr, model_validator

from trueloom.runtime.settings import Settings


class TailorSettings(Settings):
    tailor_model_url: HttpUrl | None = None
    """An OpenAI-compatible base URL to ask when search is unsure. Unset, there is no model tier."""
    tailor_model: str = ""
    """The model to ask there. A small, fast one will do."""
    tailor_model_api_key: SecretStr | None = None
    """The bearer key for that endpoint."""
    tailor_model_timeout_seconds: float = Field(2, gt=0)
    """How long an unsure turn waits for the model. Too low, and it never gets to answer."""
    max_catalogue_tools: int = Field(10_000, ge=1)
    """The most tools in a tenant's catalogue. Every turn scores them all."""
    max_turn_tools: int = Field(512, ge=1)
    """The most tools that a turn may have on offer."""
    text_retention_days: int = Field(30, ge=1, le=36_500)
    """How long a turn's text is kept, with the examples learned from it."""
    verdict_retention_days: int = Field(400, ge=1, le=36_500)
    """How long a turn stays in the lane log, without its text, and a prayer is kept."""

    @model_validator(mode="after")
    def _model_has_both_parts(self) -> Self:
        if bool(self.tailor_model_url) != bool(self.tailor_model):
            raise ValueError(
                "set both TRUELOOM_TAILOR_MODEL_URL and TRUELOOM_TAILOR_MODEL, or neither"
            )
        return self
