"""How a request is turned down."""


class Refusal(Exception):
    """A request that is turned down, with its HTTP status and a cause for whoever debugs it."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class DeadEnd(Refusal):
    """A refusal that the participant reads. `reason` is the key of its text in texts.toml."""

    def __init__(self, reason: str, status: int = 403) -> None:
        super().__init__(status, reason)
        self.reason = reason
