"""The least that a guardrail in LiteLLM can do: one regular expression, and no text held back."""

import re

from litellm.integrations.custom_guardrail import CustomGuardrail

_SURRENDER = re.compile(r"I (do not|don't) have access to your calendar")


def _check(text):
    if _SURRENDER.search(text):
        raise ValueError("the reply gave up")


class Surrender(CustomGuardrail):
    async def async_post_call_success_hook(self, data, user_api_key_dict, response):
        _check(response.choices[0].message.content or "")

    async def async_post_call_streaming_iterator_hook(
        self, user_api_key_dict, response, request_data
    ):
        recent = ""
        async for chunk in response:
            recent = recent[-64:] + "".join(c.delta.content or "" for c in chunk.choices)
            _check(recent)
            yield chunk
