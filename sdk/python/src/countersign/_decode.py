"""JSON values back to annotated Python types: exactly, or not at all.

`like` is the value that the caller passed in the same place. It settles the type where an annotation is missing or
allows several. What runs is always built from the approved JSON.
"""

from __future__ import annotations

import dataclasses
import functools
import importlib
import json
import re
import sys
import types
from collections import abc
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints
from uuid import UUID

from ._encode import encode, inexact, is_model, members_of, same
from ._errors import Inexact

ABSENT: Any = object()

_IMMUTABLE = (Decimal, date, time, UUID, PurePath, Enum)
_SETS = (set, frozenset, abc.Set, abc.MutableSet)
_SEQUENCES = (list, tuple, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable)


class _UnknownType(Inexact):
    """An annotation that says nothing to this module."""


def resolve(annotation: Any, namespace: dict[str, Any]) -> Any:
    """Evaluates one annotation. One that names what only a type checker can see counts as missing."""
    try:
        holder = types.SimpleNamespace(__annotations__={"it": annotation})
        return get_type_hints(holder, namespace, include_extras=True)["it"]
    except (NameError, TypeError, AttributeError):
        return Any


@functools.lru_cache(maxsize=256)
def _hints_of(kind: Any) -> dict[str, Any]:
    if is_model(kind):
        return {name: field.annotation for name, field in kind.model_fields.items()}
    return {
        name: resolve(annotation, getattr(sys.modules.get(base.__module__), "__dict__", {}))
        for base in reversed(kind.__mro__)
        for name, annotation in getattr(base, "__annotations__", {}).items()
    }


def hints_of(kind: Any) -> dict[str, Any]:
    """The types of a class's fields."""
    return dict(_hints_of(kind))


def decode(data: Any, hint: Any, path: str, like: Any = ABSENT) -> Any:
    if data is None and like is None:
        return None
    if get_origin(hint) is Annotated:
        return _annotated(data, hint, path, like)
    if (inner := _unwrap(hint)) is not hint:
        return decode(data, inner, path, like)
    if hint is Any or hint is object or isinstance(hint, TypeVar):
        return _unannotated(data, path, like)
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind is Union or kind is types.UnionType:
        return _union(data, parts, path, like)
    if kind is Literal:
        return _choice(data, parts, path)
    if kind in (*_SEQUENCES, *_SETS):
        return _collection(data, kind, parts, path, like)
    if not isinstance(kind, type):
        raise _unknown(hint, path)
    if is_model(kind) or dataclasses.is_dataclass(kind):
        return _record(data, type(like) if isinstance(like, kind) else kind, path, like)
    if kind in (dict, abc.Mapping, abc.MutableMapping):
        members = _members(data, {}, parts[-1] if parts else Any, path, like)
        return {decode(key, parts[0] if parts else Any, path): item for key, item in members.items()}
    if hasattr(kind, "__required_keys__"):  # a TypedDict
        return _members(data, hints_of(kind), Any, path, like)
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        fields = [hints_of(kind).get(name, Any) for name in kind._fields]
        return kind(*_collection(data, tuple, tuple(fields), path, like))
    return _scalar(data, kind, path, like)


def _annotated(data: Any, hint: Any, path: str, like: Any) -> Any:
    """Has Pydantic check an edit or a fill, which no framework above the guard has seen."""
    kind, *notes = get_args(hint)
    value = decode(data, kind, path, like)
    constrained = any(type(note).__module__.split(".")[0] in ("pydantic", "annotated_types") for note in notes)
    if constrained and (like is ABSENT or not same(encode(like, path), data)):
        try:
            importlib.import_module("pydantic").TypeAdapter(hint).validate_python(value)
        except Exception as error:
            raise inexact(path, f"does not meet its annotation: {error}") from error
    return value


def _bare(hint: Any) -> Any:
    inner = _unwrap(hint)
    return hint if inner is hint else _bare(inner)


def _unwrap(hint: Any) -> Any:
    """Strips one Annotated, Required, NewType or type alias."""
    origin = get_origin(hint)
    if origin is Annotated or getattr(origin, "_name", "") in ("Required", "NotRequired", "ReadOnly"):
        return get_args(hint)[0]
    if type(hint).__name__ == "TypeAliasType":
        return hint.__value__
    return getattr(hint, "__supertype__", hint)


def _unknown(hint: Any, path: str) -> Inexact:
    return _UnknownType(f"{path} is annotated {hint}, which cannot be built from JSON. Use plain data.", path)


def _misfit(path: str, wanted: str) -> Inexact:
    return inexact(path, f"is not exactly {wanted}")


def _unannotated(data: Any, path: str, like: Any) -> Any:
    if isinstance(like, (*_IMMUTABLE, tuple, set, frozenset)) or is_model(type(like)) or dataclasses.is_dataclass(like):
        return decode(data, type(like), path, like)
    if isinstance(data, dict | list):
        return decode(data, type(data), path, like)
    return float(data) if isinstance(like, float) and type(data) is int else data  # the service writes 6.0 as 6


def _union(data: Any, options: tuple[Any, ...], path: str, like: Any) -> Any:
    def rank(option: Any) -> tuple[bool, bool]:
        kind = get_origin(_bare(option)) or _bare(option)
        return kind is not type(like), kind is not type(data)

    failures = []
    for option in sorted(options, key=rank):
        try:
            return decode(data, option, path, like)
        except Inexact as failure:
            failures.append(failure)
    raise failures[0]


def _choice(data: Any, options: abc.Iterable[Any], path: str) -> Any:
    for option in options:
        if same(encode(option, path), data):
            return option
    raise _misfit(path, "one of its choices")


def _collection(data: Any, kind: Any, parts: tuple[Any, ...], path: str, like: Any) -> Any:
    fixed = kind is tuple and bool(parts) and parts[-1] is not Ellipsis
    if not isinstance(data, list) or (fixed and len(data) != len(parts)):
        raise _misfit(path, f"a list of {len(parts)}" if fixed else "a list")
    hints = parts if fixed else [parts[0] if parts else Any] * len(data)
    likes = _items_like(like) + [ABSENT] * len(data)
    items = [decode(item, hints[i], f"{path}[{i}]", likes[i]) for i, item in enumerate(data)]
    try:
        return kind(items) if kind in (tuple, frozenset) else set(items) if kind in _SETS else items
    except TypeError:
        raise _misfit(path, "a set") from None


def _items_like(like: Any) -> list[Any]:
    if isinstance(like, set | frozenset):
        return sorted(like, key=lambda item: json.dumps(encode(item, "")))
    return list(like) if isinstance(like, list | tuple) else []


def _members(data: Any, hints: dict[str, Any], other: Any, path: str, like: Any, lax: bool = False) -> dict[str, Any]:
    """Decodes an object's members. With `lax`, one of an unknown type is left for its model to convert."""
    if not isinstance(data, dict):
        raise _misfit(path, "an object")
    likes, members = members_of(like) or {}, {}
    for name, item in data.items():
        try:
            members[name] = decode(item, hints.get(name, other), f"{path}.{name}", likes.get(name, ABSENT))
        except _UnknownType:
            if not lax:
                raise
            members[name] = item
    return members


def _record(data: Any, kind: Any, path: str, like: Any) -> Any:
    """Builds a dataclass or a model, and refuses it if its own code drops or changes a value."""
    values = _members(data, hints_of(kind), Any, path, like, lax=is_model(kind))
    wanted = encode(values, path)
    try:
        built = _model(kind, values) if is_model(kind) else _dataclass(kind, values)
    except Exception as error:
        raise inexact(path, f"is not a valid {kind.__name__}: {error}") from error
    kept = encode(built, path)
    for name in wanted:
        if name not in kept or not same(kept[name], wanted[name]):
            raise inexact(f"{path}.{name}", f"would be dropped or changed by {kind.__name__}")
    if is_model(kind) and type(like) is kind:
        _match_model(built, like, path)
    return built


def _dataclass(kind: Any, values: dict[str, Any]) -> Any:
    derived = {field.name for field in dataclasses.fields(kind) if not field.init}
    return kind(**{name: value for name, value in values.items() if name not in derived})


def _model(kind: Any, values: dict[str, Any]) -> Any:
    if getattr(kind, "__pydantic_root_model__", False):
        return kind.model_validate(values["root"])
    if any(field.validation_alias for field in kind.model_fields.values()):
        return kind.model_validate(values, by_name=True, by_alias=False)
    return kind.model_validate(values)


def _match_model(built: Any, like: Any, path: str) -> None:
    """Keeps unset fields unset, for a tool that sends only the set ones, and refuses state that nobody is shown."""
    now, before = encode(built, path), encode(like, path)
    unchanged = {name for name in before if name in now and same(now[name], before[name])}
    built.model_fields_set.difference_update(unchanged - like.model_fields_set)
    if same(now, before) and built.__pydantic_private__ != like.__pydantic_private__:
        raise inexact(path, "has private attributes, which an operator would not see. Make them fields")


def _scalar(data: Any, kind: type, path: str, like: Any) -> Any:
    if isinstance(like, _IMMUTABLE) and isinstance(like, kind) and same(encode(like, path), data):
        return like  # which keeps a datetime's named zone
    if kind in (str, bool, int, type(None)):
        if type(data) is kind:
            return data
        raise _misfit(path, f"of type {kind.__name__}")
    if not issubclass(kind, (float, *_IMMUTABLE)):
        raise _unknown(kind, path)
    try:
        return _parse(data, kind, path)
    except (ValueError, TypeError, ArithmeticError):
        raise _misfit(path, f"of type {kind.__name__}") from None


def _parse(data: Any, kind: Any, path: str) -> Any:
    if issubclass(kind, Enum):
        return _choice(data, kind, path) if type(data) is not int else kind(data)  # a number may be several flags
    if issubclass(kind, float) and type(data) in (int, float) and Decimal(repr(float(data))) == Decimal(repr(data)):
        return kind(data)
    if issubclass(kind, Decimal) and type(data) in (str, int, float) and Decimal(str(data)).is_finite():
        return kind(str(data))
    if issubclass(kind, date | time) and isinstance(data, str):
        return _moment(data, kind)
    if issubclass(kind, UUID | PurePath) and isinstance(data, str):
        return kind(data)
    raise ValueError(data)


def _moment(text: str, kind: Any) -> Any:
    if re.search(r"[.,]\d{6}0*[1-9]", text) or (issubclass(kind, datetime) and ":" not in text):
        raise ValueError(text)
    # Python 3.10 reads neither Z nor a fraction of other than three or six digits.
    text = re.sub(r"\.(\d+)", lambda digits: "." + digits[1].ljust(6, "0")[:6], text)
    return kind.fromisoformat(re.sub("Z$", "+00:00", text))
