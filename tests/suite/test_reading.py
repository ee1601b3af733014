import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftgate.decisions.exchange import parse_reply
from driftgate.suite.reading import STATUSES, read_answers
from tests.support.suites import QUESTIONS


def read(question, fields):
    kind = QUESTIONS[question]["type"]
    return read_raw(question, f'{{"type": "{kind}", {fields}}}')


def read_raw(question, answer):
    return read_answers(QUESTIONS, parse_reply(f'{{"answers": {{"{question}": {answer}}}}}'))[question]


@pytest.mark.parametrize(
    ("value", "level"),
    [
        ("0.5", 1),
        ("1.5", 2),
        ("0.49999999999999994", 0),
        ("1.499999999999999999999999999999999999999999", 1),
        ("0", 0),
        ("-0.0", 0),
        ("2", 2),
        ("15e-1", 2),
        ("1e-999999999", 0),
    ],
)
def test_a_score_rounds_halves_up_in_exact_decimals(value, level):
    reading = read("level", f'"score": {value}')
    assert (reading.status, reading.label) == ("valid", level)


@settings(derandomize=True, database=None)
@given(st.sampled_from(["0.4", "0.5", "1.4", "1.5"]), st.text("09", max_size=60))
def test_a_score_is_the_floor_of_its_value_plus_a_half(start, digits):
    assert read("level", f'"score": {start}{digits}').label == math.floor(
        Fraction(start + digits) + Fraction(1, 2)
    )


@pytest.mark.parametrize(
    ("value", "truth"), [("0.5", True), ("0.49999999999999999999", False), ("0", False), ("1", True)]
)
def test_a_noul_is_true_from_one_half_and_keeps_its_raw_value(value, truth):
    reading = read("risk", f'"noul": {value}')
    assert reading.label is truth
    assert reading.raw == value


@pytest.mark.parametrize("value", ["2.01", "-0.01", "NaN", "Infinity", "1e999", "true", '"1"', "null", "[1]"])
@pytest.mark.parametrize("question", ["risk", "level"])
def test_nothing_is_clamped_or_coerced(question, value):
    reading = read(question, f'"{QUESTIONS[question]["type"]}": {value}')
    assert (reading.status, reading.label, reading.value) == ("invalid", None, None)


def test_a_noul_ends_at_one_and_a_score_at_its_last_level():
    assert read("risk", '"noul": 1.2').status == "invalid"
    five_levels = {"q": {"type": "score", "criteria": list("abcde")}}
    assert read_answers(five_levels, {"answers": {"q": {"type": "score", "score": 4}}})["q"].label == 4


@pytest.mark.parametrize(
    ("fields", "status", "label"),
    [
        ('"choice": "ant"', "valid", "ant"),
        ('"choice": "Ant"', "invalid", None),
        ('"choice": ["ant"]', "invalid", None),
        ('"choice": "ant", "probabilities": {"zebra": 0.9, "ant": 0.1, "unknown": 0}', "valid", "ant"),
        ('"choice": "ant", "probabilities": {"zebra": 0.5, "ant": 0.5, "unknown": 0}', "valid", "ant"),
        ('"choice": "bee", "probabilities": {"zebra": 0, "ant": 1, "unknown": 0}', "invalid", None),
        ('"probabilities": {"zebra": 0.2, "ant": 0.7, "unknown": 0.1}', "valid", "ant"),
        ('"probabilities": {"zebra": 0.3, "ant": 0.7}', "valid", "ant"),
        ('"probabilities": {"zebra": 0.5, "ant": 0.50, "unknown": 0}', "unresolved", None),
        ('"probabilities": {"zebra": 0.2, "ant": "0.7", "unknown": 0.1}', "invalid", None),
        ('"probabilities": {"zebra": 0.2, "ant": NaN, "unknown": 0.1}', "invalid", None),
        ('"probabilities": {"bee": 0.9, "ant": 0.1}', "invalid", None),
        ('"probabilities": {"ant": 0.1}', "invalid", None),
        ('"probabilities": {}', "invalid", None),
        ('"confidence": 1', "invalid", None),
    ],
)
def test_a_choice_is_its_label_or_else_the_one_most_probable(fields, status, label):
    reading = read("topic", fields)
    assert (reading.status, reading.label) == (status, label)


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("null", "missing"),
        ('{"type": "refusal"}', "missing"),
        ("0.9", "invalid"),
        ('{"type": "score", "noul": 1}', "invalid"),
    ],
)
def test_what_is_no_answer_of_the_asked_type_is_flagged(answer, status):
    assert read_raw("risk", answer).status == status


_KEYS = st.sampled_from(["type", "choice", "noul", "score", "probabilities", "ant", *QUESTIONS])
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | _KEYS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner),
    max_leaves=8,
)


@settings(derandomize=True, database=None, deadline=None)
@given(st.sampled_from(list(QUESTIONS)), st.dictionaries(_KEYS, _JSON))
def test_any_reply_gives_one_reading_for_each_question(question, fields):
    readings = read_answers(
        QUESTIONS, {"answers": {question: fields | {"type": QUESTIONS[question]["type"]}}}
    )
    assert list(readings) == list(QUESTIONS)
    assert all(
        each.status in STATUSES and (each.label is None) == (each.status != "valid")
        for each in readings.values()
    )
