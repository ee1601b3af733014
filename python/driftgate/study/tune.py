"""From a study of whole diffs to the settings of a cascade."""

from driftgate.check.prose.cascade_writing import cascade_table, paired_gates, table_text
from driftgate.errors import InputError
from driftgate.gates.cascade.settings import DEFAULT_QUESTION
from driftgate.scoring.tuning import Tuning, split, tune
from driftgate.study.results.compute import Results


def tune_study(
    results: Results, typed: str | None, reviewer: str | None, *, alone: bool, allow_stand_in: bool
) -> Tuning:
    """Without names, the registered cascade's gates are tuned, or else the study's only ones."""
    design, cascade = results.design, results.design.cascade
    typed_gates = [name for name, gate in design.gates.items() if gate.typed]
    reviewers = [name for name, gate in design.gates.items() if gate.reviews]
    typed = choose_gate("--typed", typed or (cascade.fast_gate if cascade else None), typed_gates)
    if cascade and cascade.escalate_to in reviewers:
        reviewer = reviewer or cascade.escalate_to
    reviewer = (
        None if alone or not (reviewer or reviewers) else choose_gate("--reviewer", reviewer, reviewers)
    )
    require_evidence(results, typed, "--typed NAME tunes another gate", allow_stand_in=allow_stand_in)
    if reviewer:
        require_evidence(
            results, reviewer, f"--alone tunes {typed} without it", allow_stand_in=allow_stand_in
        )
    if any({item.label for item in half} != {"RED", "GREEN"} for half in split(results.counted_items)):
        raise InputError("Tuning needs RED and GREEN items in each half, so at least two of each")
    return tune(design, results.counted_items, typed, reviewer)


def cascade_settings(results: Results, tuning: Tuning) -> str | None:
    """The [cascade] table for driftgate.toml; None when the evidence supports none."""
    if not tuning.succeeded:
        return None
    threshold = tuning.chosen.threshold
    settings, price = paired_gates(results.registration, tuning.typed, tuning.reviewer)
    # Every answer has a confidence of at least a half, so with no reviewer each one is final.
    settings["confidenceThreshold"] = threshold if tuning.reviewer else 0.5
    settings["decisionThreshold"] = results.design.decision_threshold if tuning.reviewer else threshold
    question = results.registration.get("gateQuestion", {}).get("instructions", DEFAULT_QUESTION)
    return table_text({"study": results.document["parentSha256"], **cascade_table(settings, price, question)})


def choose_gate(option: str, name: str | None, candidates: list[str]) -> str:
    """The gate that an option names, or else the only candidate."""
    if not candidates:
        raise InputError(f"There is nothing to tune: this study has no {option.removeprefix('--')} gate")
    if name is None and len(candidates) == 1:
        return candidates[0]
    if name not in candidates:
        raise InputError(f"{option}: expected one of {', '.join(candidates)}")
    return name


def require_evidence(results: Results, gate: str, otherwise: str, *, allow_stand_in: bool) -> None:
    """Refuses a gate that has not finished, or that a stand-in answered for."""
    calls = results.document["calls"][gate]
    if calls["made"] < calls["planned"]:
        raise InputError(
            f"{gate} has made {calls['made']} of its {calls['planned']} calls. "
            f"`driftgate run` makes the rest; {otherwise}."
        )
    if results.document["provenance"]["gates"][gate]["standIn"] and not allow_stand_in:
        raise InputError(
            f"{gate} was answered by a stand-in, so this study is no evidence about the registered gate. "
            "If `check` will meet the same stand-in, add --allow-stand-in."
        )
