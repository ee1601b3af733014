"""Makes calls side by side under one spend cap. Studies, suites and `check` all spend through it."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from queue import SimpleQueue
from typing import Generic, TypeVar

from driftgate.gates.gate import INTERRUPTED, Answer, Interrupted, OverCap
from driftgate.records.money import spell
from driftgate.runs.journal import Call
from driftgate.runs.ledger import Budget, Ledger

T = TypeVar("T")

# Calls overlap only while the cap would hold even if each cost this many times the dearest so far.
_MARGIN = 4


@dataclass(frozen=True)
class Reservation:
    gate: str
    most_usd: Decimal


class Executor:
    """Safe to share between threads. Near the cap, its calls go one at a time."""

    def __init__(self, budget: Budget, earlier: Iterable[Call] = ()) -> None:
        self.ledger = Ledger(budget, earlier)
        self._in_flight: list[Reservation] = []
        self._settled = threading.Condition()

    def call(
        self, gate: str, make: Callable[[], Answer], *, paid: bool, most_usd: Decimal | None = None
    ) -> Answer:
        """Makes one call, once there is room for it. Raises OverCap if there never will be."""
        if not paid:
            return make()
        with self._settled:
            while (reservation := self.reserve(gate, most_usd)) is None:
                self._settled.wait()
        answer = Answer(failure=INTERRUPTED)
        try:
            answer = make()
        except Interrupted as interrupted:
            answer = interrupted.answer
            raise
        finally:
            self.settle(reservation, answer)
        return answer

    def reserve(self, gate: str, most_usd: Decimal | None = None) -> Reservation | None:
        """Room for one paid call, or None until a call in flight has settled. Raises OverCap."""
        with self._settled:
            ledger = self.ledger
            reservation = Reservation(gate, most_usd or Decimal(0))
            if self._in_flight and not (ledger.allows(gate) and self._has_room_beside(reservation)):
                return None
            if not ledger.allows(gate):
                total, cap = spell(ledger.total_usd), spell(ledger.budget.cap_usd)
                raise OverCap(
                    f"the ledger stands at ${total}, and one more {gate} call of up to "
                    f"${spell(ledger.next_call_usd(gate))} would pass the cap of ${cap}"
                )
            ledger.reserve(gate)
            self._in_flight.append(reservation)
            return reservation

    def settle(self, reservation: Reservation, answer: Answer) -> None:
        """Puts a call's cost in place of its reservation."""
        with self._settled:
            self._in_flight.remove(reservation)
            self.ledger.settle(reservation.gate, answer)
            self._settled.notify_all()

    def left_usd(self) -> Decimal:
        """What the cap still allows, with the calls in flight reserved for."""
        with self._settled:
            return self.ledger.budget.cap_usd - self.ledger.total_usd

    def _has_room_beside(self, wanted: Reservation) -> bool:
        def usual(each: Reservation) -> Decimal:
            return self.ledger.next_call_usd(each.gate)

        most = sum(max(each.most_usd, _MARGIN * usual(each)) for each in (*self._in_flight, wanted))
        return most - sum(map(usual, self._in_flight)) <= self.left_usd()


class Workers(Generic[T]):
    """Runs tasks on threads that never hold up an exit, as a ThreadPoolExecutor's do after Ctrl-C."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._ended: SimpleQueue[tuple[T] | BaseException] = SimpleQueue()
        self.busy = 0

    @property
    def is_full(self) -> bool:
        return self.busy >= self._width

    @property
    def has_result(self) -> bool:
        return not self._ended.empty()

    def start(self, task: Callable[[], T]) -> None:
        """With a width of 1 the task runs at once, on this thread, where Ctrl-C reaches it."""
        if self._width == 1:
            self._ended.put((task(),))
        else:
            threading.Thread(target=self._run, args=(task,), daemon=True).start()
        self.busy += 1

    def next_result(self, timeout: float | None = None) -> T:
        """The result of the next task to end. Raises what it raised, or queue.Empty after `timeout`."""
        ended = self._ended.get(timeout=timeout)
        self.busy -= 1
        if isinstance(ended, BaseException):
            raise ended
        return ended[0]

    def _run(self, task: Callable[[], T]) -> None:
        try:
            self._ended.put((task(),))
        except BaseException as error:
            self._ended.put(error)


def side_by_side(tasks: Sequence[Callable[[], T]], width: int) -> list[T]:
    """The tasks' results, in their order. At most `width` of them run at once."""
    workers: Workers[tuple[int, T]] = Workers(min(width, len(tasks)))
    numbered = []
    for number, task in enumerate(tasks):
        if workers.is_full:
            numbered.append(workers.next_result())
        workers.start(partial(_numbered, number, task))
    numbered += [workers.next_result() for _ in range(workers.busy)]
    return [result for _, result in sorted(numbered)]


def _numbered(number: int, task: Callable[[], T]) -> tuple[int, T]:
    return number, task()
