import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftgate.decisions.answers import ChoiceAnswer, NoulAnswer, answer_from
from driftgate.decisions.questions import Choice, InvalidRequest, Noul, Score, parse_request


def request(**question):
    return {"state": "s", "questions": {"q": question}}


def test_a_request_keeps_its_order_and_ignores_routing_fields():
    questions = {
        "z": {"type": "choice", "instructions": {"task": 1}, "criteria": {"b": None, "a": ["x"]}},
        "y": {"type": "noul", "criteria": {"true": "yes"}},
        "x": {"type": "score", "instructions": "How?", "criteria": ["low", "high"]},
    }
    parsed = parse_request({"model": "m", "user": "u", "state": [1], "questions": questions})
    assert list(parsed.questions.items()) == [
        ("z", Choice({"task": 1}, {"b": None, "a": ["x"]})),
        ("y", Noul(None, {"true": "yes"})),
        ("x", Score("How?", ["low", "high"])),
    ]
    assert list(parsed.questions["z"].criteria) == ["b", "a"]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([], "expected an object with a state and questions, found an array"),
        ({"questions": {}}, "state: expected text, an object or an array, found nothing"),
        ({"state": 5}, "state: expected text, an object or an array, found 5"),
        ({"state": "s", "questions": {}}, "questions: expected 1 to 64 questions, found 0"),
        ({"state": "s", "assets": {"a": {}}}, "assets: images are not supported"),
        (request(type="Noul"), 'questions.q.type: expected "choice", "noul" or "score", found "Noul"'),
        (request(type="noul", instruction="So?"), "questions.q.instruction: expected only type, instr"),
        (request(type="noul", criteria={"yes": "a"}), 'questions.q.criteria.yes: expected only "true" and'),
        (request(type="choice", criteria=["a"]), "questions.q.criteria: expected an object from each label"),
        (request(type="choice", criteria={"a\x1b": 1}), 'questions.q.criteria."a\\u001b": expected text'),
        (request(type="choice", criteria=dict.fromkeys(map(str, range(256)))), "1 to 255 options, found 256"),
        (request(type="score", criteria=["one"]), "questions.q.criteria: expected 2 to 10 levels, found 1"),
        (request(type="score", criteria=["a", None]), "questions.q.criteria.1: expected text"),
    ],
)
def test_an_invalid_request_names_the_file_the_field_and_what_was_expected(document, message):
    with pytest.raises(InvalidRequest) as error:
        parse_request(document, "request.json")
    assert str(error.value).startswith("request.json: ") and message in str(error.value)


def test_questions_made_in_python_are_checked_too():
    with pytest.raises(InvalidRequest, match="a list of levels"):
        Score("How?", "low, high")
    with pytest.raises(InvalidRequest, match="not JSON"):
        Noul({"limit": math.inf})


WORDS = st.sampled_from(["type", "instructions", "criteria", "noul", "choice", "score", "true", "\ud800"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(kind=st.sampled_from(["noul", "choice", "score"]) | JSON, instructions=JSON, criteria=JSON)
def test_any_json_is_read_faithfully_or_refused_with_its_place(kind, instructions, criteria):
    try:
        question = parse_request(request(type=kind, instructions=instructions, criteria=criteria)).questions[
            "q"
        ]
    except InvalidRequest as error:
        assert error.location[:2] == ("questions", "q")
    else:
        assert (question.type, question.instructions, question.criteria) == (kind, instructions, criteria)


def test_answers_follow_from_probabilities():
    assert answer_from(Noul(), [0.75, 0.25]) == NoulAnswer(0.25, 0.75)
    tied = answer_from(Choice(None, {"b": None, "a": None}), [0.5, 0.5])
    assert tied == ChoiceAnswer("b", {"b": 0.5, "a": 0.5}, 0.0)
    assert answer_from(Choice(None, {"only": None}), [1.0]).confidence == 1
    score = answer_from(Score(None, ["a", "b", "c", "d"]), [0.0, 0.5, 0.0, 0.5])
    assert (score.score, score.confidence, score.legend["3"]) == (2, 0.5, "d")
