"""What the end-to-end tests drive carrel with."""

from . import apps
from .client import Computer, Reply, Server, ToolError, failed_start
from .host import BUILD, LIBEXEC, ROOT, alive, descendants, need, wait_until
from .operator import Operator
from .wire import Wire

__all__ = [
    "BUILD",
    "LIBEXEC",
    "ROOT",
    "Computer",
    "Operator",
    "Reply",
    "Server",
    "ToolError",
    "Wire",
    "alive",
    "apps",
    "descendants",
    "failed_start",
    "need",
    "wait_until",
]
