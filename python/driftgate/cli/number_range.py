"""A type for options that take a number."""

from typing import Any

import click


class NumberRange(click.FloatRange):
    """click's own range lets NaN through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if number != number:
            self.fail("expected a number", param, ctx)
        return number
