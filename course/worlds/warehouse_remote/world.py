"""The warehouse's tools as coroutines, some slower than others."""

import asyncio
from collections.abc import Awaitable, Callable

from course.worlds.warehouse.world import Warehouse

# In passes of the event loop and not in seconds, so that every run has the same order.
_LOOKUP_DELAYS = (60, 20, 40, 80)
_ORDER_DELAY = 20


class RemoteWarehouse:
    """The items of `Warehouse(seed)`. Lookups that start together end second, third, first."""

    def __init__(self, seed: int = 0) -> None:
        self._warehouse = Warehouse(seed)
        self.items = self._warehouse.items
        self.orders = self._warehouse.orders

    @property
    def tools(self) -> dict[str, Callable[..., Awaitable[object]]]:
        return {"get_stock": self.get_stock, "create_restock_order": self.create_restock_order}

    async def get_stock(self, sku: str) -> dict[str, str | int]:
        """Look up how many units of a SKU are on hand, and its reorder point."""
        await _travel(_LOOKUP_DELAYS[self.items.index(self._warehouse.item(sku))])
        return self._warehouse.get_stock(sku)

    async def create_restock_order(self, sku: str, quantity: int) -> dict[str, str | int]:
        """Order more units of a SKU from the supplier."""
        await _travel(_ORDER_DELAY)
        return self._warehouse.create_restock_order(sku, quantity)


async def _travel(passes: int) -> None:
    for _ in range(passes):
        await asyncio.sleep(0)
