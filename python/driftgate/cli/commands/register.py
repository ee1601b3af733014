from pathlib import Path

import click

from driftgate.cli.options import json_flag, print_json, study_folder


@click.command()
@study_folder
@json_flag
def command(folder: Path, as_json: bool) -> None:
    """Pin every file of a study, before any call.

    \b
        driftgate register my-study
    """
    from driftgate.cli.output import say
    from driftgate.report.study.plan import print_plan
    from driftgate.study.folder import Study
    from driftgate.study.planning.plan import make_plan
    from driftgate.study.registration.register import register

    done = register(folder)
    if as_json:
        print_json({"sha256": done.sha256, "notBefore": done.not_before, "rebuilt": done.rebuilt})
        return
    print_plan(make_plan(Study.open(folder)))
    if done.rebuilt:
        say(f"Rebuilt, as they were out of date: {', '.join(done.rebuilt)}")
    say(
        f"Registered: preregistration.json {done.sha256}\n"
        f"notBefore is {done.not_before}, by this machine's clock. "
        f"Make the registration public and run `driftgate publish {folder}` before the first call."
    )
