"""Every refusal, as an RFC 9457 problem. The command line prints the same `detail`."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar


class Problem(Exception):
    status: ClassVar[int] = 500
    code: ClassVar[str] = "internal-error"
    title: ClassVar[str] = "Internal error"

    def __init__(self, detail: str, **extensions: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.extensions = extensions

    def document(self) -> dict[str, Any]:
        head = {"type": f"urn:wayvane:{self.code}", "title": self.title, "status": self.status}
        return head | {"detail": self.detail} | self.extensions


class Unauthorized(Problem):
    status, code, title = 401, "unauthorized", "A valid key is needed"


class Forbidden(Problem):
    status, code, title = 403, "forbidden", "Not allowed"


class Unknown(Problem):
    status, code, title = 404, "unknown", "Not found"


class Conflict(Problem):
    status, code, title = 409, "conflict", "Not possible in the present state"


class NoModel(Problem):
    status, code, title = 409, "no-model", "No model is live"


class TooLarge(Problem):
    status, code, title = 413, "too-large", "Too large"


class Invalid(Problem):
    status, code, title = 422, "invalid", "Invalid input"


class TooFast(Problem):
    status, code, title = 429, "too-fast", "Too many requests"


class Unavailable(Problem):
    status, code, title = 503, "unavailable", "Unavailable for now"


def invalid_fields(errors: Sequence[Mapping[str, Any]]) -> Invalid:
    """From pydantic's errors. The values are not echoed: they may be huge, or NaN."""
    faults = [
        {"field": ".".join(map(str, error["loc"]))[:200], "cause": error["msg"].removeprefix("Value error, ")}
        for error in errors[:20]
    ]
    return Invalid("; ".join(": ".join(filter(None, fault.values())) for fault in faults), errors=faults)
