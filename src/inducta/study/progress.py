"""How a study is going: its progress, its drop-outs and its flags."""

import statistics
from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from inducta.display import Block, Result, Table
from inducta.study.records import FLAGS, STATUSES, participant_row
from inducta.study.schedule import Schedule
from inducta.study.settings import load_study
from inducta.study.store.reading import read_snapshot

_SHOWN = 15


@dataclass(frozen=True, repr=False)
class Status(Result):
    """A study at one moment. `participants` counts each status; previews are in no other count.

    `conditions` has a row for each group, and `task_versions` counts responses by the task's code.
    """

    title: str
    task: str
    cap: int
    places_free: int
    participants: dict[str, int]
    responses: int
    previews: int
    median_minutes: float | None
    drop_outs: list[dict[str, Any]]
    flagged: list[dict[str, Any]]
    design_changes: list[str]
    conditions: list[dict[str, Any]]
    task_versions: dict[str, int]

    def summary(self) -> list[Block]:
        lead = (
            f"{self.title} ({self.task})\nResponses stored: {self.responses:,}. "
            f"Places free: {self.places_free:,} of {self.cap:,}."
        )
        if self.median_minutes is not None:
            lead += f" Median time: {self.median_minutes:.1f} minutes."
        if self.previews:
            lead += f" Previews left out: {self.previews}."
        counts = [(name.replace("_", " "), count) for name, count in self.participants.items()]
        blocks: list[Block] = [lead, Table(["status", "participants"], counts)]
        if self.conditions:
            header = [key.replace("_", " ") for key in self.conditions[0]]
            blocks.append(Table(header, [list(row.values()) for row in self.conditions], "Groups"))
        for title, rows in {"Drop-outs": self.drop_outs, "Flagged": self.flagged}.items():
            if len(rows) > _SHOWN:
                title += f" (the last {_SHOWN} of {len(rows)}; --json lists all)"
            if rows:
                cells = [list(row.values()) for row in rows[-_SHOWN:]]
                blocks.append(Table(list(rows[0]), cells, title))
        raised = {flag for row in self.flagged for flag in row["flags"].split()}
        if raised:
            meanings = [f"{flag}: {text}." for flag, text in FLAGS.items() if flag in raised]
            blocks.append("\n".join([*meanings, "Flagged participants stay in the data."]))
        if len(self.task_versions) > 1:
            shares = ", ".join(f"{name} {count:,}" for name, count in self.task_versions.items())
            blocks.append(
                f"The task's code or texts changed in mid-study. "
                f"Responses by task_version: {shares}."
            )
        if self.design_changes:
            blocks.append(
                "study.toml no longer has the design that participants saw, and will not be served "
                f"until it does: {'; '.join(self.design_changes)}."
            )
        return blocks


def status(folder: str | Path) -> Status:
    """Look at a study, whether or not it is running.

    Args:
        folder: The study's folder.

    Returns:
        Its counts by status and by condition, its drop-outs and its flags.

    Example:
        >>> import tempfile
        >>> from inducta import study
        >>> study.status(study.new_study(tempfile.mkdtemp()).folder).places_free
        200
    """
    study = load_study(folder)
    design, records, previews, changes, taken = read_snapshot(study)
    schedule = Schedule(design)
    rows = [participant_row(schedule, record) for record in records]
    counts = {name: sum(row["status"] == name for row in rows) for name in STATUSES}
    minutes = [row["minutes"] for row in rows if row["minutes"] is not None]
    cap = study.settings.participants.cap

    def pick(row: dict[str, Any], *keys: str) -> dict[str, Any]:
        return {key: row[key] for key in ("participant", *keys)}

    return Status(
        title=study.settings.title,
        task=design.name,
        cap=cap,
        places_free=max(0, cap - taken),
        participants=counts,
        responses=sum(len(record.responses) for record in records),
        previews=previews,
        median_minutes=statistics.median(minutes) if minutes else None,
        drop_outs=[
            pick(row, "started_at", "trials") for row in rows if row["status"] == "abandoned"
        ],
        flagged=[pick(row, "status", "flags") for row in rows if row["flags"]],
        design_changes=list(changes),
        conditions=_groups(schedule, rows),
        task_versions=Counter(
            shown["task_version"] or "unrecorded" for record in records for shown in record.details
        ),
    )


def _groups(schedule: Schedule, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Who counts toward each condition and order of blocks, and who does not."""
    levels = {}
    if schedule.design.procedure.conditions:
        levels["condition"] = schedule.conditions
    if len(schedule.orders) > 1:
        levels["block_order"] = [" ".join(order) for order in schedule.orders]
    counts = Counter((tuple(row[key] for key in levels), _standing(row)) for row in rows)
    return [
        dict(zip(levels, group, strict=True))
        | {key: counts[group, key] for key in ("complete", "active", "failed_checks", "left")}
        for group in product(*levels.values())
        if group
    ]


def _standing(row: dict[str, Any]) -> str:
    if row["status"] == "complete":
        return "failed_checks" if row["checks_failed"] else "complete"
    return {"active": "active", "failed_comprehension": "failed_checks"}.get(row["status"], "left")
