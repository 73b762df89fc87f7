"""Asks an OpenAI-compatible model whether a tool exists for a message."""

import asyncio
import time
from collections.abc import Sequence
from http import HTTPStatus

from trueloom.llm.answers import json_object
from trueloom.llm.endpoint import Endpoint, ErrorStatus, Malformed, NoAnswer
from trueloom.tailor.domain.catalogue import CatalogueTool
from trueloom.tailor.domain.model_tier import Advice, ModelOutcome, question, read_advice

_LONGEST_PAUSE_SECONDS = 60.0


class ModelTier:
    def __init__(self, endpoint: Endpoint, model: str, timeout: float) -> None:
        self._endpoint, self._model, self._timeout = endpoint, model, timeout
        self._paused_until = 0.0

    async def ask(self, request: str, shortlist: Sequence[CatalogueTool]) -> Advice:
        """One attempt, within the deadline. A failure is an outcome and never an exception."""
        if time.monotonic() < self._paused_until:
            return Advice(ModelOutcome.RATE_LIMITED)
        # No temperature or token limit: providers disagree on their names, and refuse the others.
        body = {"model": self._model, "messages": question(request, shortlist)}
        try:
            async with asyncio.timeout(self._timeout):
                answer = json_object(await self._endpoint.complete(body))
        except TimeoutError:
            return Advice(ModelOutcome.TIMEOUT)
        except NoAnswer:
            return Advice(ModelOutcome.UNAVAILABLE)
        except Malformed:
            return Advice(ModelOutcome.INVALID)
        except ErrorStatus as error:
            if error.status != HTTPStatus.TOO_MANY_REQUESTS:
                return Advice(ModelOutcome.UNAVAILABLE)
            self._paused_until = time.monotonic() + min(error.retry_after, _LONGEST_PAUSE_SECONDS)
            return Advice(ModelOutcome.RATE_LIMITED)
        return read_advice(answer, {entry.alias for entry in shortlist})
