import csv
import io
from decimal import Decimal

import pytest

from driftgate.errors import InputError
from driftgate.records.tables import read_table, write_table


def amounts(text):
    rows = read_table(text.encode(), "t.csv", ["item_id", "usd"]).rows
    return [(row["item_id"], row.number("usd")) for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        "item_id,usd\na,1240.5\nb,0.125\n",
        "\ufeffitem_id,usd\r\na,1240.5\r\nb,0.125",
        "item_id,usd\ra,1240.5\rb,0.125\r",
        "sep=;\nitem_id;usd\na;1.240,5\nb;0,125\n",
        "Costs, in usd\n\nUSD\tItem ID\n1240.5\ta\n\t\n1.25E-01\tb\n\n",
        ' item_id , "usd",,\n a , "$1,240.50",,\nb,12.5%,,\n',
        ",item_id,usd,notes\n0,a,1 240.5\n,item_id,usd,notes\n1,b,.125,fine\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert amounts(text) == [("a", Decimal("1240.5")), ("b", Decimal("0.125"))]


@pytest.mark.parametrize(
    ("cell", "other", "value"),
    [("1,234", "0.5", "1234"), ("1,234", "0,5", "1.234"), ("1.234", "0,5", "1234"), ("1.234", "7", "1.234")],
)
def test_other_cells_settle_an_ambiguous_number(cell, other, value):
    assert amounts(f"item_id;usd\na;{cell}\nb;{other}")[0][1] == Decimal(value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        ("item_id,price\na,1", "no column named usd"),
        ("item_id,usd,USD\na,1,2", "two columns are named usd"),
        ("item_id,usd\na,1\nb", "t.csv:3: the header has 2 cells, but this row has 1"),
        ("item_id,usd\na,0,5", "t.csv:2: the header has 2 cells, but this row has 3"),
        ('item_id,usd\na,"1\nb,2', "t.csv:2: not valid CSV"),
        ("item_id;usd\na;1,234", "t.csv:2: usd: expected a number with a decimal point"),
        ("item_id,usd\na,1e99999999", "expected a number"),
        ("item_id,usd\na,Infinity", "expected a number"),
        ("item_id,usd\na," + "9" * 200_000, "not valid CSV"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_table_names_its_fault(text, message):
    with pytest.raises(InputError, match=message):
        amounts(text)


def test_written_text_is_no_formula_and_reads_back():
    texts = ["=1+1", "+x", "-x", "@x", "'quoted", "'=x", " =x", "\t=x", 'a,"b"\nc', "a\r=b", "año"]
    data = write_table(["text", "n"], [(text, -1) for text in texts])
    cells = list(csv.reader(io.StringIO(data.decode(), newline="")))[1:]
    assert not [text for text, _ in cells if text.lstrip()[0] in "=+-@"]
    assert {number for _, number in cells} == {"-1"}
    assert [row["text"] for row in read_table(data, "t.csv", ["text"]).rows] == texts
