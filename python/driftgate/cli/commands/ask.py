from typing import Any, BinaryIO

import click

from driftgate.cli.laya_options import laya_options
from driftgate.cli.options import print_json
from driftgate.decisions.questions import MAX_REQUEST_BYTES, parse_request
from driftgate.errors import InputError
from driftgate.laya import Laya
from driftgate.records.documents import parse_json


@click.command()
@click.option(
    "--request", "file", type=click.File("rb"), required=True, help="A System One request; - is stdin."
)
@click.option("--json", is_flag=True, expose_value=False, help="The response is JSON with or without this.")
@laya_options
def command(file: BinaryIO, **model: Any) -> None:
    """Answer one System One request with Laya, on this machine.

    Exit 2, with the token counts, if any part of the request does not fit.

    \b
        driftgate ask --model typed-decisions --request request.json
    """

    source = getattr(file, "name", "<stdin>")
    data = file.read(MAX_REQUEST_BYTES + 1)
    if len(data) > MAX_REQUEST_BYTES:
        raise InputError(f"{source}: larger than {MAX_REQUEST_BYTES} bytes")
    request = parse_request(parse_json(data, source), source)
    laya = Laya.load(**model, one_shot=True)
    print_json({**laya.ask(request.state, request.questions).to_json(), "identity": laya.identity})
