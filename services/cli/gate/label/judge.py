"""Asks a model for its judgement of a turn, and counts the calls."""

import asyncio
from http import HTTPStatus

from trueloom.cli.gate.label.question import (
    ANSWER_SCHEMA,
    Judgement,
    Unusable,
    question,
    read_judgement,
)
from trueloom.cli.gate.label.shortlist import RankedTurn
from trueloom.llm.answers import json_object
from trueloom.llm.endpoint import Endpoint, ErrorStatus, Malformed, NoAnswer

_STEADY_JSON = {
    "temperature": 0,
    "response_format": {
        "type": "json_schema",
        "json_schema": {"name": "judgement", "strict": True, "schema": ANSWER_SCHEMA},
    },
}
_REFUSED = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
)


class Judge:
    def __init__(self, endpoint: Endpoint, model: str, timeout: float, calls: int) -> None:
        self.model = model
        self.calls_left = calls
        self._endpoint = endpoint
        self._timeout = timeout
        self._options: dict[str, object] = _STEADY_JSON
        self._options_work = False

    async def judge(self, ranked: RankedTurn) -> Judgement:
        """Raises `Unusable` for a poor answer, and `EndpointError` for none."""
        case, reply = ranked.case, ranked.reply
        answer = await self._ask(question(case.turn, case.tools, reply))
        try:
            return read_judgement(json_object(answer), reply)
        except Malformed:
            raise Unusable("no JSON") from None

    async def _ask(self, messages: list[dict[str, str]]) -> str:
        """Some models refuse a temperature or a schema, and are then asked without."""
        try:
            answer = await self._call({"messages": messages, **self._options})
        except ErrorStatus as error:
            if error.status in _REFUSED and self._options_work:
                raise Unusable("refused by the endpoint, perhaps as too long") from None
            if error.status not in _REFUSED or not self.calls_left:
                raise
            answer, self._options = await self._call({"messages": messages}), {}
        self._options_work = True
        return answer

    async def _call(self, request: dict[str, object]) -> str:
        self.calls_left -= 1
        try:
            async with asyncio.timeout(self._timeout):
                return await self._endpoint.complete({"model": self.model, **request})
        except TimeoutError:
            url = self._endpoint.url
            raise NoAnswer(f"no answer from the model at {url} in {self._timeout:g} s") from None
