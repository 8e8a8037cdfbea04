"""A paradigm: one kind of experiment, as one value."""

from dataclasses import dataclass

from inducta.study.task import Task


@dataclass(frozen=True)
class Paradigm:
    """One kind of experiment."""

    task: type[Task] | None = None
