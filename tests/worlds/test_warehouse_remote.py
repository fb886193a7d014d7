import asyncio

from course.worlds import any_world
from course.worlds.warehouse_remote.policy import policy
from course.worlds.warehouse_remote.world import RemoteWarehouse
from mock_llm import MockModel


def test_lookups_that_start_together_end_in_the_order_that_the_lesson_shows():
    async def endings():
        tasks = [
            asyncio.create_task(RemoteWarehouse().get_stock(sku))
            for sku in ("ABC-1", "DEF-2", "GHI-3")
        ]
        return [(await soonest)["sku"] for soonest in asyncio.as_completed(tasks)]

    assert asyncio.run(endings()) == ["DEF-2", "GHI-3", "ABC-1"]


def test_only_this_clerk_cuts_corners_and_the_served_one_does_not():
    def first_call(clerk):
        names = ("get_stock", "create_restock_order")
        response = (
            MockModel(clerk)
            .client()
            .chat.completions.create(
                model="any",
                messages=[{"role": "user", "content": "Restock ABC-1. Hurry!"}],
                tools=[{"type": "function", "function": {"name": name}} for name in names],
            )
        )
        return response.choices[0].message.tool_calls[0].function.name

    assert (first_call(policy), first_call(any_world)) == ("create_restock_order", "get_stock")
