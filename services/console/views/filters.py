"""Which turns a reviewer has chosen to see. All of it is kept in the address."""

from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, field_serializer, field_validator

from trueloom.console.rendering import link
from trueloom.retry.v1 import ledger_pb2 as ledger
from trueloom.runtime.wire import write_time

_FATES = {
    "faulty": (ledger.FATE_WITHHELD, ledger.FATE_MENDED, ledger.FATE_SHOWN),
    "withheld": (ledger.FATE_WITHHELD,),
    "mended": (ledger.FATE_MENDED,),
    "shown": (ledger.FATE_SHOWN,),
}
_SUBSETS = {
    "queue": ledger.SUBSET_SUSPECT,
    "suspect": ledger.SUBSET_SUSPECT,
    "random": ledger.SUBSET_SAMPLED,
}


class QueueFilters(BaseModel, frozen=True):
    show: Literal["queue", "suspect", "random", "faulty", "withheld", "mended", "shown", "all"] = (
        "queue"
    )
    reviewed: Literal["no", "yes", "any"] = "no"
    finding: str = ""
    model: str = ""
    conversation: str = ""
    since: datetime | None = None
    until: datetime | None = None

    @field_validator("since", "until")
    @classmethod
    def _in_utc(cls, time: datetime | None) -> datetime | None:
        try:
            return time and time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
        except OverflowError:
            raise ValueError("is not between the years 1 and 9999") from None

    @field_serializer("since", "until")
    def _as_a_form_has_it(self, time: datetime | None) -> str:
        return time.isoformat(timespec="minutes").removesuffix("+00:00") if time else ""

    def chosen(self) -> dict[str, str]:
        return {name: text for name, text in self.model_dump(exclude_defaults=True).items() if text}

    def link(self, path: str, **more: Any) -> str:
        return link(path, **more, **self.chosen())

    def leading(self) -> ledger.ListTurnsRequest:
        """The turns that come first."""
        return self._request(_SUBSETS.get(self.show, ledger.SUBSET_UNSPECIFIED))

    def mixed_in(self) -> ledger.ListTurnsRequest | None:
        """The random ones among them, if any."""
        mixes = self.show == "queue" and not self.finding
        return self._request(ledger.SUBSET_SAMPLED) if mixes else None

    def _request(self, subset: ledger.Subset.ValueType) -> ledger.ListTurnsRequest:
        return ledger.ListTurnsRequest(
            subset=subset,
            fates=_FATES.get(self.show, ()),
            reviewed={"no": False, "yes": True}.get(self.reviewed),
            slug=self.finding,
            model=self.model,
            conversation_id=self.conversation,
            start_time=write_time(self.since),
            end_time=write_time(self.until),
        )
