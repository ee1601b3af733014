"""Blocks in the terminal."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from driftgate.report.blocks import Block, Bullets, Heading, Paragraph, Table
from driftgate.report.commands import with_folder
from driftgate.report.text import plain

_STYLES = {None: "", "good": "bold green", "warn": "bold yellow", "bad": "bold red", "muted": "dim"}
_PIPE_WIDTH = 1000
"""In a pipe, a sentence stays on one line, where grep can find it."""
_LEAST_LAST_COLUMN = 22


def print_blocks(blocks: Iterable[Block], folder: Path | None = None) -> None:
    """Prints a report, whose commands then name `folder`."""
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    with console.capture() as shown:
        after_heading = True
        for block in blocks:
            if not after_heading:
                console.print()
            console.print(_render(block, console.width, folder))
            after_heading = isinstance(block, Heading)
    text = "".join(f"{line.rstrip()}\n" for line in shown.get().splitlines())
    print(text.encode(console.encoding, "backslashreplace").decode(console.encoding), end="", flush=True)


def _render(block: Block, width: int, folder: Path | None) -> RenderableType:
    match block:
        case Heading(text, _):
            return Text(plain(text), "bold")
        case Paragraph(text, tone):
            return _text(Paragraph(with_folder(text, folder), tone))
        case Bullets():
            grid = Grid.grid("", "", padding=(0, 1))
            grid.columns[1].overflow = "fold"
            for item in block.paragraphs:
                grid.add_row("-", Text(plain(with_folder(item.text, folder))))
            return grid
        case Table():
            header = [Text(plain(name)) for name in block.header]
            rows = [list(map(_text, row)) for row in block.cells]
            *others, last = (
                max(cell_len(cell.plain) for cell in column) for column in zip(header, *rows, strict=True)
            )
            if sum(others) + 2 * len(others) + min(last, _LEAST_LAST_COLUMN) > width:
                return Group(*_stacked(header, rows))
            grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
            for column, name in enumerate(header):
                justify_right = column in block.numeric
                grid.add_column(
                    name,
                    justify="right" if justify_right else "left",
                    overflow="fold",
                    no_wrap=column < len(others),
                )
            for row in rows:
                grid.add_row(*row)
            return grid


def _text(paragraph: Paragraph) -> Text:
    return Text(plain(paragraph.text), _STYLES[paragraph.tone])


def _stacked(header: list[Text], rows: list[list[Text]]) -> Iterator[RenderableType]:
    """A table too wide for the window: each row under its name, led by the cell that judges it."""
    for name, *cells in rows:
        judging = [cell for cell in cells if cell.style][:1]
        yield Text(": ").join([name, *judging])
        facts = [
            Text.assemble((f"{title.plain}: ", "dim"), cell)
            for title, cell in zip(header[1:], cells, strict=True)
            if cell and not (judging and cell is judging[0])
        ]
        if facts:
            yield Padding(Text("; ").join(facts), (0, 0, 0, 2))
