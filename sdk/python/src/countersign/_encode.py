"""Python values to JSON values: exactly, or not at all."""

from __future__ import annotations

import dataclasses
import json
import math
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from ._errors import Inexact

MAX_INTEGER = 2**53  # a JSON number is a 64-bit float to the service, which skips integers beyond this
MAX_DEPTH = 64  # the service's limit; it also ends a value that contains itself
MAX_PLAIN_EXPONENT = 64  # beyond this a Decimal keeps its exponent, in place of a run of zeros


def inexact(path: str, problem: str) -> Inexact:
    return Inexact(f"{path} {problem}.", path)


def encode(value: Any, path: str, depth: int = 0) -> Any:
    """Returns a fresh JSON value, which shares nothing mutable with `value`."""
    if depth > MAX_DEPTH:
        raise inexact(path, f"is nested more than {MAX_DEPTH} deep, or contains itself")
    if isinstance(value, Enum):
        return encode(value.value, path, depth + 1)
    if (members := members_of(value)) is not None:
        return {_key(key, path): encode(item, f"{path}.{key}", depth + 1) for key, item in members.items()}
    if isinstance(value, list | tuple | set | frozenset):
        items = [encode(item, f"{path}[{index}]", depth + 1) for index, item in enumerate(value)]
        # A set's order differs between processes, and a repeat must be the same intent.
        return sorted(items, key=json.dumps) if isinstance(value, set | frozenset) else items
    return _scalar(value, path)


def is_model(kind: Any) -> bool:
    """Recognises a Pydantic model class without importing Pydantic."""
    return isinstance(kind, type) and hasattr(kind, "model_validate") and hasattr(kind, "model_fields")


def members_of(value: Any) -> Mapping[Any, Any] | None:
    """Reads a model's fields directly, since its serializers may hide or round them."""
    if isinstance(value, Mapping):
        return value
    if is_model(type(value)):
        return {name: getattr(value, name) for name in type(value).model_fields} | (value.model_extra or {})
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def same(a: Any, b: Any) -> bool:
    """Compares JSON values, in which 6 is 6.0 but true is not 1."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    if {type(a), type(b)} == {int, float}:
        return float(a) == float(b)  # the service writes a large float as digits, which are not its exact value
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)


def _key(key: Any, path: str) -> str:
    if not isinstance(key, str):
        raise inexact(path, f"has a key of type {type(key).__name__}. Use strings")
    return _text(key, path)


def _text(text: str, path: str) -> str:
    try:
        return text.encode().decode()
    except UnicodeEncodeError:
        raise inexact(path, "holds a lone surrogate. Pass valid Unicode") from None


def _scalar(value: Any, path: str) -> Any:
    match value:
        case None | bool():
            return value
        case str():
            return _text(value, path)
        case int() if abs(value) > MAX_INTEGER:
            raise inexact(path, "is an integer beyond 2**53, which JSON may change. Pass it as a string or a Decimal")
        case int():
            return int(value)
        case float() if math.isfinite(value):
            return float(value)
        case Decimal() if value.is_finite():
            return format(value, "f") if abs(value.adjusted()) <= MAX_PLAIN_EXPONENT else str(value)
        case float() | Decimal():
            raise inexact(path, f"is {value}. Pass a finite number")
        case date() | time():
            return value.isoformat()
        case UUID() | PurePath():
            return _text(str(value), path)
    raise inexact(path, f"is of type {type(value).__name__}, which has no exact JSON form. Pass plain data")
