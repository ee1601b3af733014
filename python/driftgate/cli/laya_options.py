"""The options of the commands that load Laya. Their names are the arguments of `Laya.load`."""

import click

from driftgate.cli.options import F
from driftgate.cli.study_options import FOLDER


def laya_options(command: F) -> F:
    tokens = click.IntRange(min=1)
    for option in reversed(
        [
            click.option(
                "--model",
                default="typed-decisions",
                metavar="NAME|DIR",
                help="typed-decisions (the default), english, or the folder of any checkpoint.",
            ),
            click.option(
                "--laya-weights",
                "weights",
                type=FOLDER,
                help="Take the named model from this folder, not the hub.",
            ),
            click.option("--offline", is_flag=True, help="Download no weights."),
            click.option(
                "--backend",
                type=click.Choice(["mlx", "onnx"]),
                help="Default: mlx on Apple silicon, else onnx.",
            ),
            click.option(
                "--precision",
                "--laya-precision",
                "precision",
                type=click.Choice(["fp32", "fp16", "int8"]),
                help="mlx: fp16 (default) or fp32. onnx: fp32 (default) or int8.",
            ),
            click.option("--max-len", type=tokens, help="Tokens in a sequence. Default: the checkpoint's."),
            click.option(
                "--head-max-len", type=tokens, help="Tokens in a question with its options. Likewise."
            ),
        ]
    ):
        command = option(command)
    return command
