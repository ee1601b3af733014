import os
from typing import Any

import click

from driftgate.cli.extras import needs_extra
from driftgate.cli.laya_options import laya_options
from driftgate.decisions.keys import SERVE_KEY
from driftgate.laya import Laya


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one."
)
@laya_options
def command(host: str, port: int, **model: Any) -> None:
    """Serve Laya as a System One endpoint.

    If DRIFTGATE_SERVE_KEY is set, clients must send it as their bearer key.

    \b
        driftgate serve --model typed-decisions --port 8000
    """
    with needs_extra("serve", "The server"):
        from driftgate.decisions import server

    key = os.environ.get(SERVE_KEY, "").strip() or None
    laya = Laya.load(**model)
    with server.listen(host, port) as listener:
        how = ", ".join(laya.identity[field] for field in ("backend", "precision", "device"))
        who = f"callers need {SERVE_KEY}" if key else "anyone who can reach it may ask"
        click.echo(f"Serving {laya.name} ({how}) at {server.address_of(listener)}; {who}.", err=True)
        server.serve(laya, listener, key=key)
