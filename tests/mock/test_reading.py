import json

import pytest

from mock_llm.reading import number_after, value_after

STOCK = {"sku": "ABC-1", "on_hand": 3, "reorder_point": 25}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(STOCK),
        json.dumps(STOCK, indent=2),
        json.dumps(STOCK, separators=(",", ":")),
        json.dumps({"result": json.dumps(json.dumps(STOCK, indent=2))}),
        repr(STOCK),
        repr(list(STOCK.items())),
        "Stock(sku='ABC-1', on_hand=3, reorder_point=25)",
        "sku=ABC-1 on_hand=3 reorder_point=25",
        '{"sku": "ABC-1", "onHand": "3", "reorderPoint": 25.0}',
        '{"SKU": "ABC-1", "quantityOnHand": 3, "item_reorder_point": 25}',
        "SKU: ABC-1\nOn hand: 3\nReorder point: 25",
        "SKU ABC-1, 3 on hand, 25 reorder point",
        "The SKU is ABC-1. It has 3 units on hand and a reorder point of 25.",
        "<sku>ABC-1</sku><on_hand>3</on_hand><reorder_point>25</reorder_point>",
        "| sku | ABC-1 |\n| on hand | 3 |\n| reorder point | 25 |",
        "**SKU:** ABC-1, **On-hand**: 3, **Reorder point:** 25",
    ],
)
def test_every_way_of_writing_a_result_reads_the_same(text):
    assert number_after(text, "on_hand") == 3
    assert number_after(text, "reorder_point") == 25
    assert value_after(text, "sku") == "ABC-1"


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("on_hand: -4", -4),
        ("1,200 on hand", 1200),
        ("on_hand: 0", 0),
        ("Is ABC-1 on hand?", None),
        ('{"on_hand": null, "reorder_point": 25}', None),
        ("on_hand: 2.5", None),
        ("reorder_point=25 on_hand=None", None),
        ("on_hand_limit: 9", None),
        ("on_hand: " + "9" * 5000, None),
    ],
)
def test_only_the_keys_own_whole_number_is_read(text, number):
    assert number_after(text, "on_hand") == number


def test_an_exact_key_beats_the_end_of_a_longer_one():
    assert number_after('{"order_id": 1, "id": 2}', "id") == 2


def test_a_quoted_value_keeps_its_punctuation():
    text = json.dumps({"city": 'Zürich, "old" town', "next": 1})
    assert value_after(text, "town_name", "city") == 'Zürich, "old" town'


@pytest.mark.parametrize("filler", [" ", "1 ", "sku ", "\\"])
def test_a_long_run_of_anything_is_passed_over(filler):
    text = f"sku: a{filler * 200_000}b\n3 on hand"
    assert number_after(text, "on_hand") == 3
    assert len(value_after(text, "sku") or "") <= 501
