"""The base of every group of `TRUELOOM_*` settings."""

from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    """Reads `TRUELOOM_<FIELD>` from the environment. A field's docstring is its documentation."""

    model_config = SettingsConfigDict(
        env_prefix="TRUELOOM_",
        env_ignore_empty=True,
        frozen=True,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )
