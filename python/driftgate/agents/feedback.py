"""Decides who is told of a check's results, and in which words."""

from collections.abc import Mapping

from driftgate.agents.events import Event
from driftgate.agents.protocols import CURSOR, Feedback
from driftgate.agents.session import Session
from driftgate.check.result import CheckResult
from driftgate.report.check_text import describe, finding_line, render_text
from driftgate.report.text import plain
from driftgate.rules.finding import WARN, Finding

_EXCUSES = ("loosened", "waiver")
# Copilot cuts feedback at 10 KB, and Claude Code moves a longer text into a file.
_MOST_BYTES = 8000
_MOST_HELD_BYTES = 1500

_CHECKED = "driftgate checked the architecture rules."
_MEND = (
    "Mend the code so that it keeps the rules. Do not edit the rule file, except to follow files that have "
    "moved: the earlier rules apply."
)
_WARNED = "driftgate has warnings about your change. They do not block."
_WARNED_EARLIER = "driftgate had warnings about your change when you last stopped. They do not block."
_EXCUSED = "driftgate: the agent has loosened or waived an architecture rule. Please review:"
_UNMENDED = "driftgate: the agent stopped without mending these."
_PASS_ON = "Tell the user of each of these, and why it was needed. Change nothing."


def feedback_on(results: Mapping[str, CheckResult], event: Event, session: Session) -> Feedback:
    """Violations and errors go back to the agent. The person hears of excuses, and of what is left."""
    warnings = [each for result in results.values() for each in result.warnings]
    is_stop = event.moment == "stop"
    if not is_stop:
        warnings = [each for each in warnings if _is_news(each, session)]
    # Prose rules are asked at a stop, where only a refusal reaches the agent.
    unheard = [each for each in warnings if is_stop and each.kind == WARN and _is_news(each, session)]
    excuses = _listed(_EXCUSED, [each for each in warnings if each.kind in _EXCUSES])

    failed = {folder: result for folder, result in results.items() if result.verdict != "pass"}
    if failed:
        report = _report(failed, session.folders[0])
        if is_stop and (event.was_sent_back or event.was_interrupted):
            # Refusing again could loop for ever.
            session.hold(_lines(unheard))
            return Feedback(for_person=f"{excuses}{_UNMENDED}\n{report}")
        ask = f"{_MEND}\n" if any(result.violations for result in failed.values()) else ""
        return Feedback(f"{_CHECKED}\n{report}{ask}", "" if is_stop else excuses, blocks=True)
    if not is_stop:
        return Feedback(_listed(_WARNED, warnings), excuses)

    session.hold(_lines(unheard))
    others = [each for each in warnings if each.kind not in _EXCUSES]
    summary = excuses + _listed("driftgate has warnings about the agent's change:", others)
    if session.problem:
        summary += f"driftgate cannot store sessions, so it missed the agent's commits: {session.problem}\n"
    # In Cursor, only a further turn puts words before the person.
    if event.agent is CURSOR and excuses and not (event.was_sent_back or event.was_interrupted):
        return Feedback(f"{excuses}{_PASS_ON}\n", blocks=True)
    return Feedback(for_person=summary)


def with_held(feedback: Feedback, session: Session) -> Feedback:
    """Adds the warnings that the agent could not be given when it stopped."""
    held = session.take_held()
    text = f"{feedback.for_agent}{_WARNED_EARLIER}\n{_shortened(held, _MOST_HELD_BYTES)}"
    return feedback._replace(for_agent=text) if held else feedback


def _is_news(warning: Finding, session: Session) -> bool:
    """Each warning is given after one edit only, however its line moves."""
    identity = repr((warning.kind, warning.rule, warning.path, warning.target, warning.subject))
    if session.has_seen(identity):
        return False
    session.remember(identity)
    return True


def _listed(title: str, findings: list[Finding]) -> str:
    return f"{title}\n{_shortened(_lines(findings))}" if findings else ""


def _lines(findings: list[Finding]) -> str:
    return "".join(f"{plain(finding_line(each))}\n" for each in findings)


def _report(results: Mapping[str, CheckResult], project: str) -> str:
    lines = []
    for folder, result in results.items():
        if folder != project:
            lines.append(f"In {plain(folder)}:\n")
        lines += [f"Could not decide: {describe(problem)}\n" for problem in result.errors]
        lines.append(render_text(result))
    return _shortened("".join(lines))


def _shortened(text: str, most_bytes: int = _MOST_BYTES) -> str:
    data = text.encode()
    if len(data) <= most_bytes:
        return text
    start = data[:most_bytes].decode(errors="ignore")
    kept = start.rpartition("\n")[0] or start
    left_out = len(text.splitlines()) - len(kept.splitlines())
    return f"{kept}\n... and {left_out:,} more lines.\n"
