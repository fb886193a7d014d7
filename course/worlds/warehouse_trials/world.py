"""The tasks that an agent is evaluated on, and the record of one attempt at one."""

from collections.abc import Sequence
from dataclasses import dataclass

from course.worlds.warehouse.world import Warehouse
from mock_llm import Exchange


@dataclass(frozen=True)
class Task:
    """A request, the SKUs that it means, and the seed of the warehouse that it starts from."""

    name: str
    prompt: str
    skus: tuple[str, ...]
    world: int

    def new_warehouse(self) -> Warehouse:
        return Warehouse(self.world)


@dataclass(frozen=True)
class Record:
    """One trial: a harness's attempt at a task, with the model on one seed."""

    task: Task
    seed: int
    passed: bool
    answer: str | None
    exchanges: Sequence[Exchange]


def tasks_in(world: int) -> list[Task]:
    """One short item, two short items, a full shelf and a mistyped SKU, in that order."""
    first, second, full, _ = (item.sku for item in Warehouse(world).items)
    kinds = [
        ("one item", first, (first,)),
        ("two items", f"{first} and {second}", (first, second)),
        ("full shelf", full, (full,)),
        ("mistyped", second.replace("-", "-0"), (second,)),
    ]
    return [
        Task(f"{kind}: {named}", f"Restock {named} up to the reorder point.", skus, world)
        for kind, named, skus in kinds
    ]


SUITE = tuple(task for world in range(3) for task in tasks_in(world))
