"""Combines what lanes, search and the model tier say into a turn's tools."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from trueloom.tailor.domain.lanes import Hit, LaneKind
from trueloom.tailor.domain.search.abstention import Belief
from trueloom.tailor.domain.search.ranking import ToolRanking

_USUAL_TOOLS = 5
_MOST_LEARNED = 2
_MOST_KEPT = 64


class Tier(StrEnum):
    NONE = "none"
    LANE = "lane"
    SEARCH = "search"
    MODEL = "model"


@dataclass(frozen=True, slots=True)
class Pick:
    number: int
    tier: Tier
    reason: str


@dataclass(frozen=True, slots=True)
class Route:
    """`picks` are best first. `unsure` says that the model tier is worth asking."""

    picks: Sequence[Pick]
    unsure: bool = False

    @property
    def tier(self) -> Tier:
        tiers = {pick.tier for pick in self.picks}
        return next((t for t in (Tier.MODEL, Tier.LANE, Tier.SEARCH) if t in tiers), Tier.NONE)


def route(ranking: ToolRanking, hits: Sequence[Hit], limit: int | None, *, abstain: bool) -> Route:
    """Only its name or an authored lane moves a tool ahead of a better match, or pushes one out."""
    if limit == 0:
        return Route([])
    most = limit or _USUAL_TOOLS
    found = ranking.found(most) if abstain else ranking.best(most)
    authored = _lane_tools(ranking, hits, LaneKind.AUTHORED)
    learned = _lane_tools(ranking, hits, LaneKind.LEARNED)
    # A shipped lane knows nothing of this catalogue, so search may overrule it.
    shipped = (
        _lane_tools(ranking, hits, LaneKind.SHIPPED) if ranking.belief is not Belief.NO_TOOL else {}
    )

    has_intent = any(hit.lane.intent for hit in hits)
    if abstain and not ranking.belief.sure and (authored or has_intent):
        found = []  # The lane has answered, so search adds only what it is sure of.

    first = _distinct([*ranking.named, *authored])
    leads = ranking.leads if found else ()
    most = limit or max(most, len({*ranking.named, *leads}))
    chosen = _distinct([*first, *leads, *found])[:most]
    chosen += [number for number in learned if number not in chosen][:_MOST_LEARNED]
    chosen = _distinct([*chosen, *shipped])[: limit or max(most, len(chosen))]
    ordered = [n for n in chosen if n in first]
    ordered += ranking.in_order([n for n in chosen if n not in first])
    by_lane = shipped | learned | authored
    picks = [
        _by_lane(number, by_lane[number]) if number in by_lane else _by_search(number, ranking)
        for number in ordered
    ]
    settled = any(pick.tier is Tier.LANE for pick in picks) or has_intent or bool(ranking.named)
    return Route(picks, unsure=not (settled or ranking.belief.sure))


def advised(unsure: Route, named: Sequence[int], limit: int | None, *, abstain: bool) -> Route:
    """The model's tools lead. If it names none, search's doubtful ones go too."""
    picks = [
        Pick(number, Tier.MODEL, "search was unsure, and the model named it") for number in named
    ]
    if named or not abstain:
        picks += [pick for pick in unsure.picks if pick.number not in named]
    return Route(picks[: limit or _USUAL_TOOLS])


def with_kept(picks: Sequence[Pick], earlier: Sequence[int]) -> list[Pick]:
    """A sticky conversation's tools: the earlier ones in their places, then the new ones."""
    current = {pick.number: pick for pick in picks}
    idle = [number for number in earlier if number not in current]
    dropped = set(idle[: max(0, len(idle) + len(current) - _MOST_KEPT)])
    return [
        current.get(number) or Pick(number, Tier.NONE, "kept from an earlier turn")
        for number in _distinct([*earlier, *current])
        if number not in dropped
    ]


def _lane_tools(ranking: ToolRanking, hits: Sequence[Hit], kind: LaneKind) -> dict[int, Hit]:
    """The allowed tools of the lanes of one kind. Lanes take turns, so each gets its best in."""
    placed = [
        (place, -ranking.merit[number], number, hit)
        for hit in hits
        if hit.lane.kind is kind
        for place, number in enumerate(ranking.in_order(hit.tools))
    ]
    return {number: hit for _, _, number, hit in sorted(placed, key=lambda row: row[:3])}


def _by_lane(number: int, hit: Hit) -> Pick:
    return Pick(number, Tier.LANE, f'"{hit.trigger}" fired the {hit.lane.kind} lane {hit.lane.id}')


def _by_search(number: int, ranking: ToolRanking) -> Pick:
    if number in ranking.named:
        return Pick(number, Tier.SEARCH, "the message names it")
    return Pick(number, Tier.SEARCH, f"search scored it {ranking.merit[number]:.2f}")


def _distinct(numbers: Iterable[int]) -> list[int]:
    return list(dict.fromkeys(numbers))
