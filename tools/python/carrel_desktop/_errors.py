"""The exceptions: one for each of the server's error codes, and one for no answer.

CarrelError
    InvalidRequest
    CapabilityUnavailable
    ExecutionFailure
    ResourceConstraint
    Cancelled
    CleanupIncomplete
    ServerUnavailable
"""

from typing import Any


class CarrelError(Exception):
    """A call failed. `details["applied"]` says whether an action had its effect."""

    code = "error"

    def __init__(
        self, message: str, details: dict[str, Any] | None = None, retryable: bool = False
    ) -> None:
        super().__init__(message)
        self.message, self.details, self.retryable = message, details or {}, retryable


class InvalidRequest(CarrelError):
    """An argument, id or bundle is wrong, or the computer refused."""

    code = "invalid_request"


class CapabilityUnavailable(CarrelError):
    """The host, provider or driver lacks something."""

    code = "capability_unavailable"


class ExecutionFailure(CarrelError):
    """A build, start or action failed, or the computer is lost."""

    code = "execution_failure"


class ResourceConstraint(CarrelError):
    """A limit or a cap was reached."""

    code = "resource_constraint"


class Cancelled(CarrelError):
    """A close cut the call off."""

    code = "cancelled"


class CleanupIncomplete(CarrelError):
    """A teardown was not confirmed."""

    code = "cleanup_incomplete"


class ServerUnavailable(CarrelError):
    """The server cannot be run or reached, or has ended. A call under way may have acted."""

    code = "server_unavailable"


_BY_CODE = {kind.code: kind for kind in CarrelError.__subclasses__()}


def from_json(fields: dict[str, Any]) -> CarrelError:
    kind = _BY_CODE.get(fields["code"], CarrelError)
    error = kind(fields["message"], fields.get("details"), fields.get("retryable", False))
    error.code = fields["code"]
    return error
