"""Put an agent's tools behind Countersign.

`Client.guard` and `Client.run` propose a call, wait for its approval, claim it, run it once and report what came
of it. The other methods are the single steps.
"""

from ._async import AsyncClient
from ._context import Admission, current, mention_edit, scope
from ._errors import (
    AlreadyClaimed,
    BadAnswer,
    CallMismatch,
    CheckFailed,
    CommitUnknown,
    EffectUnresolved,
    Error,
    Forbidden,
    Held,
    Inexact,
    InvalidArguments,
    InvalidRequest,
    LeaseLost,
    NoEffect,
    NotEligible,
    NotFound,
    OverBudget,
    Refused,
    TooLarge,
    TooMany,
    Unauthenticated,
    Unavailable,
    UnknownTool,
    Unreachable,
)
from ._models import Budget, BudgetUse, CancelledWork, Choice, Lease, Order
from ._not_run import AlreadyRun, Declined, Expired, HasDestination, NotRun, Pending, Revoked, Unconvertible
from ._sync import Client

__all__ = [
    "Admission",
    "AlreadyClaimed",
    "AlreadyRun",
    "AsyncClient",
    "BadAnswer",
    "Budget",
    "BudgetUse",
    "CallMismatch",
    "CancelledWork",
    "CheckFailed",
    "Choice",
    "Client",
    "CommitUnknown",
    "Declined",
    "EffectUnresolved",
    "Error",
    "Expired",
    "Forbidden",
    "HasDestination",
    "Held",
    "Inexact",
    "InvalidArguments",
    "InvalidRequest",
    "Lease",
    "LeaseLost",
    "NoEffect",
    "NotEligible",
    "NotFound",
    "NotRun",
    "Order",
    "OverBudget",
    "Pending",
    "Refused",
    "Revoked",
    "TooLarge",
    "TooMany",
    "Unauthenticated",
    "Unavailable",
    "Unconvertible",
    "UnknownTool",
    "Unreachable",
    "current",
    "mention_edit",
    "scope",
]
