"""Keeps a model's answers in the user's cache folder, by model, rule and content."""

import json
import os
import sqlite3
import threading
import time
from contextlib import suppress
from dataclasses import replace

from driftgate.cache_folder import cache_folder
from driftgate.gates.cascade.inquiry import TOO_LONG, Request
from driftgate.gates.cascade.parts import paths_of
from driftgate.gates.cascade.rulings import Reading
from driftgate.records.hashing import sha256
from driftgate.scoring.decide import probability
from driftgate.version import __version__

_KEPT_SECONDS = 30 * 24 * 3600


class AnswerCache:
    """Safe to share between threads. A cache that cannot be read or written only costs the calls again."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        with suppress(OSError, sqlite3.Error):
            os.makedirs(cache_folder(), mode=0o700, exist_ok=True)
            path = os.path.join(cache_folder(), "answers.sqlite")
            self._database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._run("pragma synchronous = off")
        self._run("create table if not exists answers (key text primary key, answer text, at real)")
        self._run("delete from answers where at < ?", time.time() - _KEPT_SECONDS)

    def close(self) -> None:
        if self._database:
            self._database.close()

    def recall(self, request: Request) -> Reading | None:
        """The reading that the same request about one rule got before."""
        blank = Reading(
            request.subjects[0].rule, request.stage.name, paths_of(request.part), part=request.part
        )
        for (kept,) in self._run("select answer from answers where key = ?", _key(request)):
            with suppress(ValueError, TypeError):
                p, decision, failure, remark, place, by_hunk = json.loads(kept)
                place = place and tuple(place)
                blank = replace(blank, by_hunk=tuple(map(probability, by_hunk)))
                return replace(
                    blank, p=probability(p), decision=decision, failure=failure, remark=remark, place=place
                )
        return None

    def remember(self, request: Request, reading: Reading) -> None:
        """A failure is kept only if the same request would fail again."""
        if reading.failure in (None, *TOO_LONG):
            verdict = [reading.p, reading.decision, reading.failure]
            kept = json.dumps([*verdict, reading.remark, reading.place, reading.by_hunk])
            self._run("insert or replace into answers values (?, ?, ?)", _key(request), kept, time.time())

    def _run(self, statement: str, *values: object) -> list[tuple[str]]:
        with self._lock, suppress(sqlite3.Error):
            if self._database:
                return self._database.execute(statement, values).fetchall()
        return []


def _key(request: Request) -> str:
    stage, options = request.stage, request.stage.context.options
    model = [__version__, stage.settings, stage.endpoint, str(options.laya_weights), options.laya_precision]
    asked = [request.state, request.questions or request.change.question, request.run]
    return sha256(json.dumps([model, asked], sort_keys=True).encode())
