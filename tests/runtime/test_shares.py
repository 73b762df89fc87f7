import asyncio

import pytest

from trueloom.runtime.shares import Shares


def take_all(shares, tenant):
    return sum(shares.try_take(tenant) for _ in range(1000))


@pytest.mark.parametrize(("places", "taken"), [(1, [1, 0]), (2, [1, 1]), (10, [6, 2, 1, 1, 0])])
def test_each_busy_tenant_leaves_room_for_the_next(places, taken):
    shares = Shares(places)
    assert [take_all(shares, f"tenant{n}") for n in range(len(taken))] == taken


def test_an_only_tenant_has_every_place():
    assert take_all(Shares(512), None) == 512


async def test_waiting_tenants_take_turns():
    shares, order = Shares(1), []

    async def use(tenant):
        await shares.take(tenant)
        order.append(tenant)
        await asyncio.sleep(0)
        shares.give_back(tenant)

    await asyncio.gather(*map(use, "aaaabbc"))
    assert "".join(order) == "aabcaba"


@pytest.mark.parametrize("granted_first", [False, True])
async def test_a_waiter_that_gives_up_keeps_no_place(granted_first):
    shares = Shares(1)
    shares.try_take("a")
    waiter = asyncio.create_task(shares.take("b"))
    await asyncio.sleep(0)
    steps = [waiter.cancel, lambda: shares.give_back("a")]
    for step in reversed(steps) if granted_first else steps:
        step()
    await asyncio.wait([waiter])
    assert shares.free == 1
