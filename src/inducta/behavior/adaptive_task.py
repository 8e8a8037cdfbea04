"""The `adaptive` setting of a task whose trials a model can choose."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from inducta.study.task import Task


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value or []


class AdaptiveTask(Task):
    """A subclass gives `next_trials`, through an `adaptive.Chooser`, and `draw` for random ones."""

    adaptive: Annotated[list[str], BeforeValidator(_as_list)] = Field(
        [],
        description="Models that choose each trial, by name or as a .py file in this folder. One "
        "picks what tells most about its parameters, and several what tells them apart.",
    )

    def is_adaptive(self) -> bool:
        return bool(self.adaptive)

    def practice_settings(self) -> dict[str, Any]:
        return super().practice_settings() | {"adaptive": []}

    def source_files(self) -> list[Path]:
        own = [self.study_file(name) for name in self.adaptive if name.endswith(".py")]
        return super().source_files() + own
