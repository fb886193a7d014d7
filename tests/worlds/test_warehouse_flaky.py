import pytest

from course.worlds.warehouse_flaky.world import Clock, FlakyWarehouse


@pytest.mark.parametrize(("mishap", "orders"), [("request lost", 0), ("reply lost", 1)])
def test_both_mishaps_look_the_same_but_only_one_orders(mishap, orders):
    warehouse = FlakyWarehouse(mishaps=[mishap])
    with pytest.raises(TimeoutError, match="did not answer in time"):
        warehouse.create_restock_order("ABC-1", 22)
    assert len(warehouse.orders) == orders


@pytest.mark.parametrize(
    ("keys", "second"), [(("a", "a"), "RO-1"), (("a", "b"), "RO-2"), (("", ""), "RO-2")]
)
def test_only_a_known_key_makes_a_repeat(keys, second):
    warehouse = FlakyWarehouse()
    receipts = [warehouse.create_restock_order("ABC-1", 22, key) for key in keys]
    assert receipts[1]["order_id"] == warehouse.orders[-1].order_id == second


def test_a_key_cannot_be_used_for_another_order():
    warehouse = FlakyWarehouse()
    warehouse.create_restock_order("ABC-1", 22, "a")
    with pytest.raises(ValueError, match="different order"):
        warehouse.create_restock_order("ABC-1", 24, "a")
    assert len(warehouse.orders) == 1


def test_the_clock_refuses_a_negative_wait_as_time_does():
    clock = Clock()
    clock.sleep(7)
    with pytest.raises(ValueError, match="non-negative"):
        clock.sleep(-1)
    assert clock.waits == [7]
