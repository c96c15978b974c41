"""Values reach the function exactly, through the real service, or are refused by path."""

import enum
import re
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypedDict
from uuid import UUID, uuid4

import pytest
from countersign_fixtures import pending
from pydantic import BaseModel, Field, RootModel, SecretStr, field_validator

import countersign


class Speed(enum.Enum):
    SLOW = "slow"
    FAST = "fast"


@dataclass
class Line:
    price: Decimal
    tags: frozenset[str] = field(default_factory=frozenset)


class Basket(BaseModel):
    lines: list[Line]
    due: date = Field(alias="dueOn")
    hidden: int = Field(default=1, exclude=True, gt=0)
    id: UUID = Field(default_factory=uuid4)


class Doubling(BaseModel):
    n: int

    @field_validator("n")
    @classmethod
    def double(cls, n):
        return 2 * n


class Login(BaseModel):
    password: SecretStr


class Stateful(BaseModel):
    _live: bool = False

    def live(self):
        self._live = True
        return self


class Dated(TypedDict):
    on: date


class Point(NamedTuple):
    x: Decimal
    y: float


BASKET = Basket(lines=[Line(Decimal("0.10"), frozenset("a"))], dueOn=date(2030, 1, 2), hidden=3)
MOMENT = datetime(2030, 1, 2, 3, 4, 5, 678901, timezone(timedelta(hours=5, minutes=30)))
LOOP = []
LOOP.append(LOOP)


def echo(site, hint, tool):
    def function(value):
        return value

    function.__annotations__["value"] = hint
    return site.client.guard(tool, work=uuid4().hex, wait=0)(function)


def test_values_come_back_exactly_with_or_without_an_annotation(site):
    for hint, value in [
        (Decimal, Decimal("12345678901234567890.123456789012345678900")),
        (Decimal | str, "1.50"),
        (str | Decimal, Decimal("1.50")),
        (int, 2**53),
        (float, 0.1 + 0.2),
        (float, 1e20),
        (float, 123456789012345678901.0),
        (float, 6.0),
        (date, date(2030, 1, 2)),
        (datetime | None, MOMENT),
        (time, time(3, 4)),
        (UUID, uuid4()),
        (Path, Path("a/b")),
        (Speed, Speed.FAST),
        (Annotated[Literal["a", 1], "note"], 1),
        (dict[str, tuple[Decimal, ...]], {"a": (Decimal("1.0"),)}),
        (set[int], {1, 2}),
        (Dated, {"on": date(2030, 1, 2)}),
        (Point, Point(Decimal("1.0"), 2.0)),
        (Basket, BASKET),
        (RootModel[list[date]], RootModel[list[date]]([date(2030, 1, 2)])),
    ]:
        for annotation in hint, Any:
            back = echo(site, annotation, "free_echo")(value)
            assert (back, repr(back)) == (value, repr(value))
    assert echo(site, Basket, "free_echo")(BASKET).model_fields_set == {"lines", "due", "hidden"}


def test_inexact_values_are_refused_by_path_before_anything_is_proposed(site):
    for hint, value, path in [
        (int, 2**53 + 1, "value"),
        (Any, {"ids": [1, -(10**30)]}, "value.ids[1]"),
        (float, float("nan"), "value"),
        (Any, [float("inf")], "value[0]"),
        (Line, Line(Decimal("NaN")), "value.price"),
        (str, "\ud800", "value"),
        (Any, {1: 2}, "value"),
        (bytes, b"x", "value"),
        (int, "6", "value"),
        (Login, Login(password="x"), "value.password"),
        (Doubling, Doubling(n=1), "value.n"),
        (Stateful, Stateful().live(), "value"),
        (Any, LOOP, "value" + "[0]" * 65),
    ]:
        with pytest.raises(countersign.Inexact, match=re.escape(f"arguments.{path} ")) as raised:
            echo(site, hint, "free_echo")(value)
        assert raised.value.path == f"arguments.{path}"
    assert site.orders() == []


def edited(site, hint, value, edit):
    function = echo(site, hint, "ask")
    site.approve(site.edit(pending(function, value), value=edit))
    return function(value)


def test_edits_take_the_annotated_type(site):
    basket = {"lines": [{"price": 0.3}], "due": "2031-02-03", "id": str(BASKET.id)}
    for hint, value, edit, wanted in [
        (Decimal, Decimal(1), 19.99, Decimal("19.99")),
        (datetime, MOMENT, "2031-02-03T04:05:06.5Z", datetime(2031, 2, 3, 4, 5, 6, 500000, timezone.utc)),
        (Speed | None, None, "slow", Speed.SLOW),
        (Speed | None, Speed.FAST, None, None),
        (Basket, BASKET, basket, Basket(lines=[Line(Decimal("0.3"))], dueOn=date(2031, 2, 3), id=BASKET.id)),
    ]:
        assert repr(edited(site, hint, value, edit)) == repr(wanted)


def test_edits_that_would_be_rounded_or_dropped_are_refused(site):
    basket = {"lines": [], "due": "2031-02-03"}
    for hint, value, edit in [
        (Decimal, Decimal(1), "NaN"),
        (datetime, MOMENT, "2031-02-03T04:05:06.123456789Z"),
        (date, date(2030, 1, 2), "2031-02-03T04:05:06"),
        (Speed, Speed.FAST, "warp"),
        (Basket, BASKET, basket | {"extra": 1}),
        (Basket, BASKET, basket | {"hidden": 0}),
    ]:
        with pytest.raises(countersign.Unconvertible, match=r"arguments\.value"):
            edited(site, hint, value, edit)


def test_an_edit_must_meet_the_constraints_of_its_annotation(site):
    few = Annotated[int, Field(le=100)]
    assert edited(site, few, 1, 100) == 100
    assert echo(site, few, "free_echo")(101) == 101  # the caller's own value is its framework's to check
    for hint, value, edit in [
        (few, 2, 101),
        (few | None, 3, 101),
        (list[few], [4], [4, 101]),
        (Annotated[str, Field(pattern="^ch_")], "ch_1", "re_1"),
    ]:
        with pytest.raises(countersign.Unconvertible, match="does not meet its annotation"):
            edited(site, hint, value, edit)
