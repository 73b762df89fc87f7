"""The floor: a bare grpc.aio server that returns each message. Prints its port."""

from typing import Any

import grpc
import uvloop

from trueloom.gate.v1.gate_pb2 import StreamReplyRequest


async def echo(_: object, context: Any) -> None:
    while (request := await context.read()) is not grpc.aio.EOF:
        await context.write(request)


async def main() -> None:
    handler = grpc.stream_stream_rpc_method_handler(
        echo, StreamReplyRequest.FromString, StreamReplyRequest.SerializeToString
    )
    service = grpc.method_handlers_generic_handler(
        "trueloom.gate.v1.GateService", {"StreamReply": handler}
    )
    server = grpc.aio.server(handlers=[service])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(port, flush=True)
    await server.wait_for_termination()


if __name__ == "__main__":
    uvloop.run(main())
