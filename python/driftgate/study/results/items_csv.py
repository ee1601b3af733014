"""The per-item table as CSV, in the columns that the published study used."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from driftgate.errors import InputError
from driftgate.records.tables import Row, Table, column_key, read_table, write_table
from driftgate.scoring.decide import probability
from driftgate.scoring.design import Design, GateDesign
from driftgate.scoring.table import NOT_RUN, Decision, Intent, Item, Label, Outcome
from driftgate.study.results.compute import Results

_ITEM_COLUMNS = ("id", "family", "intent", "label", "violated_rules")
_REQUIRED_COLUMNS = ("id", "intent", "label")
_STOPPED = "run_stopped"
_FLAGS: Mapping[str, bool | None] = {"true": True, "false": False, "1": True, "0": False, "": None}
_INTENTS: Mapping[str, Intent] = {"drift": "drift", "clean": "clean"}
_PREDICTIONS: Mapping[str, Label] = {"RED": "RED", "GREEN": "GREEN"}
_LABELS: Mapping[str, Label | None] = {**_PREDICTIONS, "EXCLUDED": None, "": None}
_VERDICTS: Mapping[str, Decision | None] = {
    "APPROVED": "ACCEPT",
    "REJECTED": "REJECT",
    "ACCEPT": "ACCEPT",
    "REJECT": "REJECT",
    "": None,
}
_WORDS: Mapping[Decision | None, str] = {"ACCEPT": "APPROVED", "REJECT": "REJECTED"}
_LARGEST_AMOUNT = 10**15


class _Columns(NamedTuple):
    """The names of the columns of one run of one gate."""

    answer: str
    tokens: str
    failure: str
    cost: str
    latency: str
    saw_change: str
    conflicting: str

    @classmethod
    def of(cls, gate: GateDesign, run: int | None) -> "_Columns":
        answer = "p" if gate.typed else "verdict"
        tokens = "tokens" if gate.local else "input_tokens"
        prefix = _column(gate.name) if run is None else f"{_column(gate.name)}_{run}"
        ends = (answer, tokens, "failure", "total_cost_usd", "latency_ms", "saw_change", "conflicting")
        return cls(*(f"{prefix}_{end}" for end in ends))


@dataclass(frozen=True)
class Marks:
    """What a table must carry about its run as a whole, or a trial would pass for a result."""

    stand_ins: tuple[str, ...] = ()
    """The gates that something other than what was registered answered for."""
    stopped: str | None = None
    """Why the run ended early."""
    after_stop: frozenset[tuple[str, str]] = frozenset()
    """Each gate and item whose call is in no figure, since a sequential design had stopped."""


def items_table(results: Results) -> bytes:
    """items.csv for these results, marks included."""
    document = results.document
    provenance = document.get("provenance")
    if provenance:
        stand_ins = [name for name, gate in provenance["gates"].items() if gate["standIn"]]
        stopped = next((stop["reason"] for stop in provenance["stops"]), None)
    else:
        stand_ins, stopped = document.get("standIns", ()), document.get("stopped")
    after_stop = frozenset(
        (gate, made.id)
        for made, counted in zip(results.items, results.counted_items, strict=True)
        for gate in made.calls
        if made.calls[gate] != counted.calls[gate]
    )
    return write_items(results.design, results.items, Marks(tuple(stand_ins), stopped, after_stop))


def read_marks(data: bytes, source: str, design: Design) -> Marks:
    """A mark on any row holds for the whole table."""
    rows = read_table(data, source, _REQUIRED_COLUMNS).rows
    stand_ins = (
        name for name in design.gates if any(row.choice(_stand_in_column(name), _FLAGS) for row in rows)
    )
    return Marks(tuple(stand_ins), next(filter(None, (row.filled(_STOPPED) for row in rows)), None))


def read_items(data: bytes, source: str, design: Design) -> list[Item]:
    table = read_table(data, source, _REQUIRED_COLUMNS)
    runs = {name: _runs_in(table, gate) for name, gate in design.gates.items()}
    answers = [columns.answer for own in runs.values() for columns in own]
    _check_distinct([*_ITEM_COLUMNS, *design.baselines, *answers])
    table.require([*map(_column, design.baselines), *answers])
    items: dict[str, Item] = {}
    for row in table.rows:
        if not row["id"] or row["id"] in items:
            raise row.error("id", "an id that no other row has")
        label = row.choice("label", _LABELS)
        items[row["id"]] = Item(
            id=row["id"],
            family=row["family"],
            intent=row.choice("intent", _INTENTS),
            label=label,
            violated_rules=tuple(filter(None, map(str.strip, row.filled("violated_rules").split(";")))),
            baselines={
                name: row.choice(name, _PREDICTIONS) for name in design.baselines if label or row.filled(name)
            },
            calls={
                name: tuple(_read_call(row, design.gates[name], columns) for columns in own)
                for name, own in runs.items()
            },
        )
    if not items:
        raise InputError(f"{source}: no items below the header")
    return list(items.values())


def write_items(design: Design, items: Sequence[Item], marks: Marks | None = None) -> bytes:
    """A table that scores to the same result as `items`. A mark's column is there only when it is set."""
    marks = marks or Marks()
    columns: list[tuple[str, Sequence[object]]] = [
        ("id", [item.id for item in items]),
        ("family", [item.family for item in items]),
        ("intent", [item.intent for item in items]),
        ("label", [item.label or "EXCLUDED" for item in items]),
        ("violated_rules", [";".join(item.violated_rules) for item in items]),
        *((_column(name), [item.baselines.get(name) for item in items]) for name in design.baselines),
    ]
    for name, gate in design.gates.items():
        for index, names in enumerate(_runs(gate)):
            calls = [item.calls[name][index] for item in items]
            columns += [*_call_columns(gate, names, calls), *_mark_columns(names, calls)]
        late = ["true" if (name, item.id) in marks.after_stop else None for item in items]
        columns += [(f"{_column(name)}_after_stop", late)] if any(late) else []
    columns += [(_stand_in_column(name), ["true"] * len(items)) for name in marks.stand_ins]
    if marks.stopped:
        columns.append((_STOPPED, [marks.stopped] * len(items)))
    header, cells = zip(*columns, strict=True)
    _check_distinct(header)
    return write_table(header, zip(*cells, strict=True))


def _column(name: str) -> str:
    return name.replace("-", "_")


def _stand_in_column(gate: str) -> str:
    return f"{_column(gate)}_stand_in"


def _runs(gate: GateDesign) -> list[_Columns]:
    numbered = gate.reviews or gate.runs > 1
    return [_Columns.of(gate, run + 1 if numbered else None) for run in range(gate.runs)]


def _runs_in(table: Table, gate: GateDesign) -> list[_Columns]:
    """A single run's columns may be numbered or not."""
    runs = _runs(gate)
    if gate.runs == 1:
        either = (_Columns.of(gate, None), _Columns.of(gate, 1))
        runs = [columns for columns in either if table.has(columns.answer)][:1] or runs
    for columns in runs:
        price = columns.tokens if gate.typed else columns.cost
        if table.has(columns.answer) and not (gate.local or table.has(price) or table.has(columns.cost)):
            raise InputError(f"{table.source}: no column named {price}. Its cells may be empty.")
    return runs


def _check_distinct(names: Sequence[str]) -> None:
    [(key, count)] = Counter(map(column_key, names)).most_common(1)
    if count > 1:
        raise InputError(
            f"Two columns of the per-item table would be named {key}. Rename a gate or baseline."
        )


def _read_call(row: Row, gate: GateDesign, columns: _Columns) -> Outcome:
    failure = row.filled(columns.failure) or None
    if failure and column_key(failure) == column_key(NOT_RUN):
        return Outcome(failure=NOT_RUN)
    p, decision = None, None
    if not gate.typed:
        decision = row.choice(columns.answer, _VERDICTS)
    elif row.filled(columns.answer) and (p := _read_probability(row, columns.answer)) is None:
        failure = failure or "malformed-answer"
    count, cost, latency = (_amount(row, name) for name in (columns.tokens, columns.cost, columns.latency))
    if count is not None and count != int(count):
        raise row.error(columns.tokens, "a whole number")
    tokens = None if count is None else int(count)
    cost = cost if row.table.has(columns.cost) else gate.cost_of(tokens)
    return Outcome(
        p=p,
        decision=decision,
        failure=failure,
        cost_usd=cost,
        latency_ms=None if latency is None else float(latency),
        tokens=tokens,
        saw_change=row.choice(columns.saw_change, _FLAGS),
        conflicting=bool(row.choice(columns.conflicting, _FLAGS)),
    )


def _read_probability(row: Row, column: str) -> float | None:
    """A value that a gate could have answered, but that is no probability, is that gate's abstention."""
    if row[column].casefold() in ("true", "false", "inf", "infinity"):
        return None
    return probability(float(row.number(column) or 0))


def _amount(row: Row, column: str) -> Decimal | None:
    amount = row.number(column)
    if amount is not None and not 0 <= amount <= _LARGEST_AMOUNT:
        raise row.error(column, "a number from 0 to 1e15")
    return amount


def _call_columns(
    gate: GateDesign, names: _Columns, calls: Sequence[Outcome]
) -> list[tuple[str, Sequence[object]]]:
    answer = (
        names.answer,
        [probability(call.p) if gate.typed else _WORDS.get(call.decision) for call in calls],
    )
    failure = (names.failure, [call.failure for call in calls])
    cost = (names.cost, [call.cost_usd for call in calls])
    latency = (names.latency, [call.latency_ms for call in calls])
    if not gate.typed:
        return [answer, failure, cost, latency]
    # A typed gate's cost follows from its tokens, unless the service named another or the price was amended.
    follows = all(call.cost_usd == gate.cost_of(call.tokens) for call in calls)
    return [
        answer,
        (names.tokens, [call.tokens for call in calls]),
        failure,
        *([] if follows else [cost]),
        latency,
    ]


def _mark_columns(names: _Columns, calls: Sequence[Outcome]) -> list[tuple[str, Sequence[object]]]:
    marks: dict[str, Sequence[bool | None]] = {
        names.saw_change: [call.saw_change for call in calls],
        names.conflicting: [call.conflicting or None for call in calls],
    }
    return [
        (name, [None if flag is None else str(flag).lower() for flag in flags])
        for name, flags in marks.items()
        if any(flag is not None for flag in flags)
    ]
