import json
from contextlib import closing

import pytest

from driftgate.errors import Mismatch
from driftgate.records.chain import ChainFile, parse_chain
from driftgate.records.hashing import sha256


def line(number):
    return {
        "type": "recovered",
        "at": "2027-01-01T00:00:00Z",
        "droppedBytes": number,
        "droppedSha256": "0" * 64,
    }


@pytest.fixture
def path(tmp_path):
    with closing(ChainFile("journal", tmp_path / "chain")) as file:
        for number in range(3):
            file.append(line(number))
    return tmp_path / "chain"


def test_each_hash_can_be_checked_without_the_tool(path):
    previous = None
    for text in path.read_bytes().splitlines():
        entry = json.loads(text)
        assert (entry["prev"], entry["sha256"]) == (previous, sha256(text.rpartition(b',"sha256"')[0]))
        previous = entry["sha256"]


def test_a_tear_at_any_byte_keeps_every_whole_line(path):
    data = path.read_bytes()
    for size in range(len(data)):
        whole = data[: size + 1].count(b"\n")
        assert len(parse_chain("journal", data[:size], "chain").entries) == whole


@pytest.mark.parametrize(("cut", "kept"), [(1, [0, 1, 2]), (2, [0, 1]), (100, [0, 1])])
def test_appending_after_a_tear(path, cut, kept):
    path.write_bytes(path.read_bytes()[:-cut])
    with closing(ChainFile("journal", path)) as file:
        file.append(line(9))
    chain = parse_chain("journal", path.read_bytes(), "chain")
    assert [entry["droppedBytes"] for entry in chain.entries] == [*kept, 9]


def test_any_changed_byte_is_refused(path):
    data = path.read_bytes()
    for at in range(len(data) - 1):
        with pytest.raises(Mismatch):
            parse_chain("journal", data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :], "chain")


@pytest.mark.parametrize("order", [(1, 2), (0, 2), (0, 2, 1), (0, 1, 1, 2)])
def test_removed_moved_or_repeated_lines_are_refused(path, order):
    lines = path.read_bytes().splitlines(keepends=True)
    with pytest.raises(Mismatch, match="does not follow"):
        parse_chain("journal", b"".join(lines[index] for index in order), "chain")


def test_converted_line_ends_are_named(path):
    with pytest.raises(Mismatch, match="only its line end differs"):
        parse_chain("journal", path.read_bytes().replace(b"\n", b"\r\n"), "chain")
