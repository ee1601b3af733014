"""How `check` gets answers: from its cache, or side by side under one spend cap. A dry run gets none."""

import time
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal

from driftgate.check.prose.cache import AnswerCache
from driftgate.check.prose.cascade_table import CascadeTable
from driftgate.gates.cascade.inquiry import USUAL_STATE_BYTES, Request
from driftgate.gates.cascade.rulings import Reading
from driftgate.gates.cascade.stages import NoCall, Stage
from driftgate.gates.gate import Answer
from driftgate.records.money import PRICE, dollars, listed_cost
from driftgate.runs.executor import Executor, side_by_side
from driftgate.runs.ledger import Budget

# Reserves spend at a service that states each call's cost, until the first one is known.
_ASSUMED_PRICE = {PRICE: 0.3}
_OUTPUT_TOKENS = 500
_LONGEST_WAIT_SECONDS = 10


class CheckCourier:
    """Serves one `[cascade]` table, for any number of changes."""

    def __init__(
        self, table: CascadeTable, stages: Mapping[str, Stage], cache: AnswerCache, *, dry_run: bool
    ) -> None:
        least = {name: _least_call_usd(stage, table) for name, stage in stages.items()}
        self.executor = Executor(Budget(dollars(table.max_spend_usd), least_call_usd=least))
        self.planned: list[Request] = []
        """What a dry run would have sent."""
        self.recalled = 0
        self._width = table.concurrency
        self._cache = cache
        self._dry_run = dry_run

    def recall(self, request: Request) -> Reading | None:
        # Without leave to ask, the cache would turn "not judged" into a verdict.
        may_ask = self._dry_run or request.stage.context.options.allow_spend or not request.stage.gate.paid
        reading = self._cache.recall(request) if may_ask else None
        self.recalled += reading is not None
        return reading

    def remember(self, request: Request, reading: Reading) -> None:
        self._cache.remember(request, reading)

    def send(self, request: Request) -> Answer:
        if self._dry_run:
            self.planned.append(request)
            raise NoCall("dry-run", "this is a dry run.")
        answer = request.stage.call(request.send, request.change, self.executor)
        if answer.failure and answer.retry_after is not None and answer.retry_after <= _LONGEST_WAIT_SECONDS:
            # Our own calls, side by side, may have met a rate limit.
            time.sleep(answer.retry_after)
            answer = request.stage.call(request.send, request.change, self.executor)
        return answer

    def run_all(self, stage: Stage, tasks: Sequence[Callable[[], list[Reading]]]) -> list[list[Reading]]:
        # A gate that is told what is left of the cap must be the only one that spends it.
        is_serial = self._dry_run or stage.takes_budget or not stage.kind.concurrent
        return side_by_side(tasks, 1 if is_serial else self._width)


def _least_call_usd(stage: Stage, table: CascadeTable) -> Decimal:
    """A full state at the listed price. No token is shorter than a byte."""
    if stage.gate.pricing == "free":
        return Decimal(0)
    tokens = table.settings.get("maxStateBytes") or stage.kind.max_state_bytes or USUAL_STATE_BYTES
    listed = listed_cost(stage.context.price, tokens, _OUTPUT_TOKENS)
    if listed is not None:
        return listed
    return (
        dollars(table.review_usd) if stage.kind.reviews else listed_cost(_ASSUMED_PRICE, tokens) or Decimal(0)
    )
