"""Whether a number follows from others: as a sum, a difference, a product, a share or a mean."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations


def follows(number: float, step: float, shown: Sequence[float], given: Sequence[float]) -> bool:
    """`shown` stand around it in the reply, in order. `given` are in the turn's short sources.

    Each formula is solved for its second operand, which is then looked up, so cost is not square.
    """
    near, every = sorted(set(shown)), sorted({*shown, *given})
    ends = (number - step, number + step)
    sums = sorted(accumulate(shown, initial=0.0))
    return (
        any(_has(every, *(end + a for end in ends)) for a in every)
        or any(_has(every, *(end - a for end in ends)) for a in every)
        or any(_has(every, *(end / times for end in ends)) for times in range(2, 7))
        or any(_has(sums, *(end + a for end in ends)) for a in sums)
        or any(_has(near, *(end - a - b for end in ends)) for a, b in combinations(near[:16], 2))
        or any(
            _has(near, *sorted(pair))
            for a in filter(None, near)
            for pair in zip(*(_partners(end, a) for end in ends), strict=True)
        )
    )


def _partners(result: float, a: float) -> Iterator[float]:
    """Each `b` that gives the result with `a`."""
    share = result / 100
    yield from (result / a, result * a, 100 * result / a, share * a, 2 * result - a)
    yield from (a * (1 + share), a * (1 - share), 100 * (1 - result / a))


def _has(numbers: Sequence[float], low: float, high: float) -> bool:
    at = bisect_left(numbers, low)
    return at < len(numbers) and numbers[at] <= high
