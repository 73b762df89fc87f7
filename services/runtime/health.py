"""`grpc.health.v1`. Its answer has no room for a cause, so `Check` gives that in a trailer."""

from collections.abc import Mapping
from typing import Any

from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse


class Health(health.aio.HealthServicer):
    def __init__(self) -> None:
        super().__init__()
        self._causes: dict[str, str] = {}

    async def publish(self, causes: Mapping[str, str]) -> None:
        """Each service name with why it is not serving, or with nothing if it is."""
        self._causes.update(causes)
        for name, cause in causes.items():
            status = HealthCheckResponse.NOT_SERVING if cause else HealthCheckResponse.SERVING
            await self.set(name, status)

    async def Check(self, request: HealthCheckRequest, context: Any) -> Any:
        if cause := self._causes.get(request.service):
            context.set_trailing_metadata([("trueloom-cause", cause)])
        return await super().Check(request, context)
