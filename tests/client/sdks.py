"""Each way in which the providers' own SDKs stream, as a `Conversation`'s model."""

from contextlib import contextmanager
from functools import partial

import anthropic
import openai

from tests.client.provider import provider
from trueloom.client import Conversation


def openai_at(url, kind=openai.AsyncOpenAI):
    return kind(base_url=f"{url}/v1", api_key="test", max_retries=0)


def anthropic_at(url, kind=anthropic.AsyncAnthropic):
    return kind(base_url=url, api_key="test", max_retries=0)


def helper(request):
    """The SDKs' `stream` helpers take what `create` does, but for `stream`."""
    return {name: value for name, value in request.items() if name != "stream"}


MODELS = {
    "chat": lambda url, step: openai_at(url).chat.completions.create(**step.chat_completions()),
    "chat helper": lambda url, step: openai_at(url).chat.completions.stream(
        **helper(step.chat_completions())
    ),
    "chat blocking": lambda url, step: openai_at(url, openai.OpenAI).chat.completions.create(
        **step.chat_completions()
    ),
    "responses": lambda url, step: openai_at(url).responses.create(**step.responses()),
    "responses helper": lambda url, step: openai_at(url).responses.stream(
        **helper(step.responses())
    ),
    "anthropic": lambda url, step: anthropic_at(url).messages.create(
        **step.anthropic(), max_tokens=99
    ),
    "anthropic helper": lambda url, step: anthropic_at(url).messages.stream(
        **helper(step.anthropic()), max_tokens=99
    ),
    "anthropic blocking": lambda url, step: anthropic_at(url, anthropic.Anthropic).messages.stream(
        **helper(step.anthropic()), max_tokens=99
    ),
    "anthropic beta": lambda url, step: anthropic_at(url).beta.messages.create(
        **step.anthropic(), max_tokens=99
    ),
}
APIS = ("chat", "responses", "anthropic")


@contextmanager
def talking(loom, api, *responses, **options):
    """A conversation with a provider that gives these responses, and that provider's requests."""
    with provider(*responses) as server:
        model = partial(MODELS[api], server.url)
        yield Conversation(loom, model, models=["m"], **options), server.requests
