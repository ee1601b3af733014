import json
import re

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from driftgate.bundled import SCHEMAS
from driftgate.errors import InputError
from driftgate.records.documents import parse_json, parse_record
from driftgate.records.schema import validate
from driftgate.study.copy import bundled_study
from driftgate.study.registration.document import parse_registration
from driftgate.study.registration.terms import merge_patch
from tests.support.peers import shared

OURS = (bundled_study("jev-gate") / "preregistration.json").read_bytes()


@pytest.mark.parametrize("path", sorted(SCHEMAS.glob("*.json")), ids=lambda path: path.name)
def test_every_schema_is_a_schema(path):
    Draft202012Validator.check_schema(json.loads(path.read_bytes()))


def test_the_published_registration_validates_unchanged():
    data = shared("spec/jev-gate-preregistration.json").read_bytes()
    assert parse_registration(data, "published") == json.loads(data)


def stock_validator(kind):
    schemas = {path.name: json.loads(path.read_bytes()) for path in SCHEMAS.glob("*.json")}
    registry = Registry().with_resources(
        (name, Resource.from_contents(each)) for name, each in schemas.items()
    )
    return Draft202012Validator(schemas[f"{kind}.schema.json"], registry=registry)


def spoiled(value):
    """Copies of a JSON value, each with one part replaced or removed."""
    yield from (None, "text", -1, [{}], {})
    if isinstance(value, dict):
        for key in value:
            yield {name: each for name, each in value.items() if name != key}
            yield from (value | {key: each} for each in spoiled(value[key]))
    elif isinstance(value, list) and value:
        yield from ([*value[:-1], each] for each in spoiled(value[-1]))


def samples():
    labels = json.loads((bundled_study("jev-gate") / "labels.json").read_bytes())
    line = {"prev": None, "at": "2027-01-01T00:00:00Z", "sha256": "0"}
    yield "labels", labels | {"items": labels["items"][:2]}
    yield "journal", line | {"type": "outcome", "latencyMs": 1.5, "p": 0.5, "costUsd": "0.1", "evidence": {}}
    yield "journal", line | {"type": "stop", "gate": "jev", "series": 0, "reason": "cap", "detail": ""}


@pytest.mark.parametrize(("kind", "record"), list(samples()))
def test_a_schema_judges_the_same_with_its_references_inlined(kind, record):
    stock = stock_validator(kind)
    assert stock.is_valid(record)
    for each in (record, *spoiled(record)):
        if fields := [error.json_path.removeprefix("$").strip(".") for error in stock.iter_errors(each)]:
            with pytest.raises(InputError) as refusal:
                validate(kind, each, "file")
            assert str(refusal.value).split(": ")[1] in [field or "top level" for field in fields]
        else:
            validate(kind, each, "file")


def test_another_validator_can_follow_the_references():
    validator = stock_validator("preregistration")
    assert validator.is_valid(json.loads(OURS))
    assert not validator.is_valid(merge_patch(json.loads(OURS), {"files": {"rules.txt": "abc"}}))


def test_our_registration_has_the_protocols_parameters():
    published = json.loads(shared("spec/jev-gate-preregistration.json").read_bytes())
    ours = json.loads(OURS)
    fields = """rulesText gateQuestion stateConstruction groundTruth.version groundTruth.extractor
        gates.jev.endpoint gates.jev.model gates.jev.acceptedServedModelPrefixes gates.jev.timeoutSeconds
        gates.laya.repository gates.laya.revision gates.laya.subdir gates.laya.fileSha256
        gates.reviewer.clientVersion gates.reviewer.model gates.reviewer.effort gates.reviewer.k
        gates.reviewer.prompt gates.reviewer.timeoutSeconds gates.reviewer.hangStop.fraction
        gates.reviewer.hangStop.minRuns decisionRules.decisionThreshold decisionRules.verdictPattern
        cascade.fastGate cascade.escalateTo cascade.confidenceThreshold statistics.z thresholdRule.states
        baselineValidity.threshold cost.jev.usdPerMillionInputTokens spendCap.usd
        retryProtocol.readinessGateMaxAttempts"""
    for field in fields.split():
        one, other = ours, published
        for key in field.split("."):
            one, other = one[key], other[key]
        assert one == other, field
    blank = {"statement": ""}
    assert [each | blank for each in ours["criteria"]] == [each | blank for each in published["criteria"]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"spendCap": {"usd": "100"}}, 'spendCap.usd: expected number, found "100"'),
        (
            {"cascade": {"confidenceThreshold": 90}},
            "cascade.confidenceThreshold: expected maximum 1, found 90",
        ),
        ({"gates": {"jev": {"endpoint": "ftp://x"}}}, "gates.jev.endpoint: expected an address that starts"),
        ({"gates": {"jev": {"timeout": 3}}}, "gates.jev: Additional properties are not allowed ('timeout'"),
        ({"gates": {"reviewer": {"k": 0}}}, "gates.reviewer.k: expected minimum 1, found 0"),
        ({"criteria": None}, "top level: 'criteria' is a required property"),
        ({"cascade": {"fastGate": "jef"}}, "cascade.fastGate: expected one of jev, laya, found 'jef'"),
    ],
)
def test_an_error_names_the_file_the_field_and_what_was_expected(change, message):
    with pytest.raises(InputError, match=re.escape(f"mine.json: {message}")):
        parse_registration(json.dumps(merge_patch(json.loads(OURS), change)).encode(), "mine.json")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"a": 1, "a": 2}', "appears twice"),
        (b"[NaN]", "not a finite number"),
        (b"[1e999]", "not a finite number"),
        (b"[" * 200_000, "nested too deeply"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b'{"a": 1,}', "line 1"),
    ],
    ids=range(6),
)
def test_json_that_would_be_misread_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        parse_json(data, "file")


def test_bytes_that_passed_one_schema_vouch_for_no_other_kind_and_no_other_bytes():
    parse_record("preregistration", OURS, "ours")
    for kind, data in [("labels", OURS), ("preregistration", OURS.replace(b'"spendCap"', b'"cap"'))] * 2:
        with pytest.raises(InputError, match="required"):
            parse_record(kind, data, "ours")
