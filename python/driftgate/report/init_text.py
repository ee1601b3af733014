"""What `init` says of the rules that it found."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from textwrap import shorten

from driftgate.check.proposing.first_rules import FirstRules
from driftgate.compat.instructions.tables import Instructions
from driftgate.compat.peers.conversion import PeerRule
from driftgate.report.check_mermaid import render_mermaid
from driftgate.report.text import counted, plain

_LISTED_CHARACTERS = 100
_HEADINGS = {
    "partial": "Converted, but not exactly:",
    "unconverted": "Not converted:",
    "idle": "No rule needed:",
    "note": "Notes:",
}


def findings(rules: FirstRules) -> Iterator[str]:
    """The lines on what was converted, inferred and left out."""
    if rules.converted:
        statuses = Counter(each.status for each in rules.peer_rules if each.status != "note")
        found = counted(statuses.total(), "rule")
        yield f"Found {found} of other tools, and converted {statuses['exact']} exactly."
    yield from differences(rules.peer_rules)
    if rules.proposal:
        if rules.proposal.layerings:
            yield f"```mermaid\n{render_mermaid(rules.proposal.layerings)}```\n"
        else:
            yield "The folders here keep no layers, so there is no graph to draw."
        for path, reason in rules.proposal.left_out.items():
            yield plain(f"Left out {path}: {reason}")
    yield from _instructions_left_out(rules.instructions)


def _instructions_left_out(instructions: Instructions) -> Iterator[str]:
    """Each one is listed, since the sorting makes mistakes that only a reader can catch."""
    by_reason = defaultdict(list)
    for each in instructions.left_out:
        by_reason[each.reason].append(f"  {each.source}: {shorten(each.text, _LISTED_CHARACTERS)}")
    for reason, lines in by_reason.items():
        yield from map(plain, (f"Left out of the instructions for agents, because {reason}:", *lines))
    if instructions.facts:
        passages = counted(len(instructions.facts), "passage")
        yield f"Read {passages} as description, not as instructions. `init --dry-run --json` lists them."


def differences(peer_rules: list[PeerRule]) -> Iterator[str]:
    """The lines on what did not convert exactly. Rules of a file that differ in the same way share one."""
    for status, heading in _HEADINGS.items():
        names = defaultdict(list)
        for rule in peer_rules:
            if rule.status == status:
                names[rule.file, "; ".join(rule.gaps)].append(rule.name)
        lines = [": ".join(filter(None, (file, ", ".join(own), gaps))) for (file, gaps), own in names.items()]
        yield from (heading, *(plain(f"  {each}") for each in lines)) if lines else ()


def contents(rules: FirstRules) -> str:
    """How many rules of each origin the file holds."""
    parts = [counted(len(rules.converted), "converted rule")] if rules.converted else []
    parts += (
        [f"{counted(len(rules.proposal.tables), 'rule')} that the code keeps today"] if rules.proposal else []
    )
    parts += [counted(len(rules.instructions.tables), "prose rule")] if rules.instructions.tables else []
    return " and ".join(parts)


def as_document(rules: FirstRules) -> dict[str, object]:
    """The same, for `--json`."""
    proposal = rules.proposal
    return {
        "rules": rules.text,
        "mermaid": render_mermaid(proposal.layerings if proposal else []),
        "leftOut": proposal.left_out if proposal else {},
        "conversions": [
            {"file": each.file, "rule": each.name, "status": each.status, "reasons": each.gaps}
            for each in rules.peer_rules
        ],
        "instructionsLeftOut": [each._asdict() for each in rules.instructions.left_out],
        "descriptions": [{"source": each.source, "text": each.text} for each in rules.instructions.facts],
    }
