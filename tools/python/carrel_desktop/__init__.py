"""Disposable Linux desktops for agents: the client of a carrel server."""

from ._bundle import read_tasks
from ._client import AsyncCarrel, Carrel
from ._computer import AsyncComputer, Computer, Snapshot, Step
from ._errors import (
    Cancelled,
    CapabilityUnavailable,
    CarrelError,
    CleanupIncomplete,
    ExecutionFailure,
    InvalidRequest,
    ResourceConstraint,
    ServerUnavailable,
)
from ._result import Frame, Result

__all__ = [
    "AsyncCarrel",
    "AsyncComputer",
    "Cancelled",
    "CapabilityUnavailable",
    "Carrel",
    "CarrelError",
    "CleanupIncomplete",
    "Computer",
    "ExecutionFailure",
    "Frame",
    "InvalidRequest",
    "ResourceConstraint",
    "Result",
    "ServerUnavailable",
    "Snapshot",
    "Step",
    "read_tasks",
]
