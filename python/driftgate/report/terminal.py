"""Blocks in the terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from driftgate.report.blocks import Block, Bullets, Heading, Paragraph, Table
from driftgate.report.text import plain

_STYLES = {None: "", "good": "bold green", "warn": "bold yellow", "bad": "bold red", "muted": "dim"}
_PIPE_WIDTH = 200


def print_blocks(blocks: Iterable[Block]) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    after_heading = True
    for block in blocks:
        if not after_heading:
            console.print()
        # In a pipe, a sentence stays on one line, where grep can find it.
        with console.capture() as shown:
            console.print(_render(block), soft_wrap=not console.is_terminal and not isinstance(block, Table))
        console.file.writelines(f"{line.rstrip()}\n" for line in shown.get().splitlines())
        after_heading = isinstance(block, Heading)
    console.file.flush()


def _render(block: Block) -> RenderableType:
    match block:
        case Heading(text, _):
            return Text(plain(text), "bold")
        case Paragraph(text, tone):
            return Text(plain(text), _STYLES[tone])
        case Bullets(items):
            return Text("\n".join(f"- {plain(item)}" for item in items))
        case Table(header, _, numeric):
            grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
            for column, name in enumerate(header):
                grid.add_column(
                    Text(plain(name)), justify="right" if column in numeric else "left", overflow="fold"
                )
            for row in block.cells:
                grid.add_row(*map(_render, row))
            return grid
