"""The least that a `ReportTurn` could do: parse the request and commit one row, with no index."""

import asyncio
import sys

import asyncpg
import grpc

from trueloom.cli.run import run_loop
from trueloom.retry.v1.retry_pb2 import ReportTurnRequest

TABLE = "CREATE TABLE floor (conversation_id text, turn_id text, user_message text, reply text)"


async def serve(url: str) -> None:
    async def keep_session(_: object) -> None:
        """As in the real service, a connection is not reset between uses."""

    pool = await asyncpg.create_pool(url, min_size=10, max_size=10, reset=keep_session)
    await pool.execute(TABLE)

    async def report(request: ReportTurnRequest, _: object) -> bytes:
        turn = request.context
        await pool.execute(
            "INSERT INTO floor VALUES ($1, $2, $3, $4)",
            *(turn.conversation_id, turn.turn_id, request.user_message, request.reply),
        )
        return b""

    handler = grpc.unary_unary_rpc_method_handler(report, ReportTurnRequest.FromString)
    service = "trueloom.retry.v1.RetryService"
    server = grpc.aio.server(
        handlers=[grpc.method_handlers_generic_handler(service, {"ReportTurn": handler})]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(port, flush=True)
    # Ends with the benchmark that started it, however that ends.
    await asyncio.to_thread(sys.stdin.read)
    await server.stop(0)


if __name__ == "__main__":
    run_loop(serve(sys.argv[1]))
