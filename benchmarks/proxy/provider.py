"""A Chat Completions server that replays real replies, in a process of its own.

A request's first message is "NUMBER PAUSE": which reply, and the seconds between its chunks. With
the pause "hold" it sends half of the reply, and keeps the stream open.
"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from pathlib import Path

import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

_HEAD = {"id": "chatcmpl-" + "x" * 29, "created": 1, "model": "model", "system_fingerprint": "fp"}


def _chunk(delta: dict[str, str], finish: str | None = None) -> bytes:
    choices = [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}]
    chunk = _HEAD | {"object": "chat.completion.chunk", "choices": choices}
    return f"data: {json.dumps(chunk)}\n\n".encode()


async def _stream(chunks: list[bytes], pause: str) -> AsyncIterator[bytes]:
    yield _chunk({"role": "assistant", "content": ""})
    if pause == "hold":
        yield b"".join(chunks[: len(chunks) // 2])
        await asyncio.Event().wait()
    for chunk in chunks:
        await asyncio.sleep(float(pause))
        yield chunk
    yield _chunk({}, "stop") + b"data: [DONE]\n\n"


def _whole(deltas: list[str]) -> Response:
    message = {"role": "assistant", "content": "".join(deltas)}
    choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return JSONResponse(_HEAD | {"object": "chat.completion", "choices": choices, "usage": usage})


def main(port: str, file: str) -> None:
    replies = json.loads(Path(file).read_text())
    chunks = [[_chunk({"content": delta}) for delta in deltas] for deltas in replies]

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":  # LiteLLM asks for the list of models.
            return await Response(status_code=404)(scope, receive, send)
        body = await Request(scope, receive).json()
        number, pause = body["messages"][0]["content"].split()
        events = _stream(chunks[int(number)], pause)
        streamed = StreamingResponse(events, media_type="text/event-stream")
        response = streamed if body.get("stream") else _whole(replies[int(number)])
        return await response(scope, receive, send)

    uvicorn.run(app, port=int(port), lifespan="off", log_level="error", timeout_keep_alive=600)


if __name__ == "__main__":
    main(*sys.argv[1:])
