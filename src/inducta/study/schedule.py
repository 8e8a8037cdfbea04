"""A design laid out: the settings of each block in each condition, and the orders of the blocks."""

from collections.abc import Mapping
from inspect import get_annotations
from typing import Any

from pydantic import ValidationError

from inducta.errors import InputError, choose
from inducta.study.procedure import Block, Procedure, counterbalanced
from inducta.study.session import Part, Session
from inducta.study.strict import faults
from inducta.study.task import Task

_WHOLE_STUDY = ("procedure", "block_order")


class Schedule:
    """A design's conditions and blocks, each as a task with its own settings.

    A design without conditions has the one condition "", and likewise for blocks. A block's keys
    override a condition's, and `conditions.NAME.blocks.BLOCK` overrides both.

    Args:
        design: From `make_design` or `load_study`.

    Example:
        >>> from inducta import study
        >>> conditions = {"few": {"n": 5}, "many": {"n": 40}}
        >>> schedule = study.Schedule(study.make_design("predictability", conditions=conditions))
        >>> schedule.conditions, schedule.task("many").n
        (['few', 'many'], [40])
    """

    def __init__(self, design: Task) -> None:
        self.design = design
        self.conditions = list(design.procedure.conditions) or [""]
        self.orders = _orders(design)
        self._lay_out(design)
        if not self.is_plain and (shared := design.shared_settings(self.tasks)):
            self._lay_out(design.with_settings(**shared))
        _require_scoring(design, self.tasks)

    @property
    def is_plain(self) -> bool:
        """Whether there are neither conditions nor blocks."""
        return not (self.design.procedure.conditions or self.design.procedure.blocks)

    @property
    def is_fixed(self) -> bool:
        """Whether no trial depends on a response, so that `trials_for` gives all that is seen."""
        return not any(part.is_responsive for part in self._parts.values())

    @property
    def is_scored(self) -> bool:
        """Whether feedback, a criterion or a bonus puts the task's scoring to use."""
        parts = self._parts.values()
        used = self.design.procedure.bonus or any(p.feedback or p.criterion for p in parts)
        return bool(used) and self.design.overrides("is_correct", "reward")

    @property
    def tasks(self) -> list[Task]:
        """The task as it is set in each block of each condition."""
        return [part.task for part in self._parts.values()]

    def task(self, condition: str = "", block: str = "") -> Task:
        """The task as it is set in a condition, or in one of its blocks."""
        return self._parts[condition, block].task if block else self._conditions[condition]

    def session(
        self, number: int, condition: str | None = None, order: int | None = None
    ) -> Session:
        """Participant `number`'s way through. By default all take conditions and orders in turn."""
        turn, place = divmod(number - 1, len(self.conditions))
        if condition is None:
            condition = self.conditions[place]
        choose("condition", condition, self.conditions)
        names = self.orders[turn % len(self.orders) if order is None else order]
        parts = [self._parts[condition, name] for name in names]
        return Session(number, condition, parts, self.design.procedure.bonus is not None)

    def _lay_out(self, design: Task) -> None:
        self._conditions: dict[str, Task] = {}
        self._parts: dict[tuple[str, str], Part] = {}
        blocks = design.procedure.blocks
        for condition in self.conditions:
            where = f"conditions.{condition}"
            changes = dict(design.procedure.conditions.get(condition, {}))
            by_block = changes.pop("blocks") if isinstance(changes.get("blocks"), dict) else {}
            task = design if self.is_plain else _changed(design, changes, where)
            self._conditions[condition] = task
            for name, own in by_block.items():
                if name not in [block.name for block in blocks] or not isinstance(own, dict):
                    raise InputError(f"{where}.blocks.{name} is not the table of a block.")
            if not blocks:
                self._parts[condition, ""] = Part(task, Block.model_construct(name=""))
            for index, block in enumerate(blocks, start=1):
                own = dict(by_block.get(block.name, {}))
                if isinstance(own.get("instructions"), str):
                    block = block.model_copy(update={"instructions": own.pop("instructions")})
                changes = (block.model_extra or {}) | own
                place = f"{where}.blocks.{block.name}" if own else f"blocks.{block.name}"
                if "questions" in changes:
                    raise InputError(f"{place}.questions: a block has no comprehension check.")
                if block.practice:
                    changes = task.practice_settings() | changes
                part = Part(_changed(task, changes, place), block, index)
                self._parts[condition, block.name] = part


def _changed(task: Task, changes: Mapping[str, Any], where: str) -> Task:
    for key in _WHOLE_STUDY:
        if key in changes:
            raise InputError(f"{where}.{key} holds for the whole study. Move it to [design].")
    try:
        return task.with_settings(**changes, procedure=Procedure(), block_order="fixed")
    except ValidationError as error:
        raise InputError("\n".join(faults(type(task), error, where))) from None


def _orders(design: Task) -> list[list[str]]:
    blocks = design.procedure.blocks
    names = [block.name for block in blocks]
    if design.block_order == "fixed":
        return [names or [""]]
    if isinstance(design.block_order, str):
        choose("design.block_order", design.block_order, ["fixed", "counterbalanced"])
    if len(blocks) < 2:
        raise InputError("design.block_order needs at least two [[blocks]] to put in order.")
    if isinstance(design.block_order, str):
        return counterbalanced(blocks)
    if not design.block_order or any(sorted(one) != sorted(names) for one in design.block_order):
        raise InputError(f"design.block_order: each order must list {', '.join(names)}, once each.")
    return design.block_order


def _require_scoring(design: Task, tasks: list[Task]) -> None:
    needs = {"feedback": ["reveal", "is_correct", "reward"], "criterion": ["is_correct"]}
    for key, methods in needs.items():
        # A task may have a setting of this name with a meaning of its own.
        inherited = all(key not in get_annotations(kind) for kind in _own(design))
        if inherited and any(getattr(t, key) for t in tasks) and not design.overrides(*methods):
            raise InputError(
                f"{key}: the task {design.name} has no right answers: it defines no {methods[0]}."
            )
    if design.procedure.bonus and not design.overrides("is_correct", "reward"):
        raise InputError(f"bonus: the task {design.name} gives no points: it defines no reward.")


def _own(design: Task) -> list[type]:
    return [kind for kind in type(design).__mro__ if kind not in Task.__mro__]
