"""Whom to pay: the payment file, and the lists that Prolific's bulk actions take."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from inducta import tables
from inducta.display import Block, Result, Table
from inducta.errors import InputError
from inducta.files import write_text
from inducta.study.folders import dated, new_folder, require_new
from inducta.study.prolific.submissions import read_submissions, store_statuses
from inducta.study.records import PROLIFIC_ID, Record, participant_row
from inducta.study.schedule import Schedule
from inducta.study.settings import load_study
from inducta.study.store.reading import Snapshot, read_snapshot

SHORT_MINUTES = 5
"""In a study at least this long, Prolific allows a rejection only after two failed checks."""

_CLAIM = "awaiting review"
_APPROVED = "finished, and approved on Prolific"
_UNFINISHED = ("none", "did not finish")
_COLUMNS = [
    *["participant", "status", "flags", "prolific_pid", "study_id", "session_id"],
    *["prolific_status", "checks_failed", "bonus", "action", "reason"],
]


@dataclass(frozen=True, repr=False)
class Payments(Result):
    """What `pay` wrote: `actions` counts the people for each action and reason."""

    folder: Path
    actions: list[dict[str, Any]]
    approvals: int
    bonuses: int
    bonus_total: float
    currency: str | None

    def summary(self) -> list[Block]:
        rows = [list(row.values()) for row in self.actions]
        files = ["payments.csv: everyone, with the reason"]
        files.append(f"approve.txt: {self.approvals:,} to paste into Approve in bulk")
        if self.currency:
            files.append(
                f"bonus.txt: {self.bonuses:,} to paste into Bulk bonus payment, "
                f"{self.bonus_total:,.2f} {self.currency} in all, before Prolific's fee"
            )
        blocks: list[Block] = [
            Table(["action", "reason", "people"], rows) if rows else "Nobody has come with an ID.",
            "\n  ".join(
                [f"Wrote {self.folder}. It holds Prolific IDs, so keep it private.", *files]
            ),
        ]
        if self.bonuses:
            blocks.append(
                "Prolific pays a bonus as often as you paste it. Next time, add "
                f"--paid {self.folder / 'bonus.txt'}"
            )
        return blocks


def pay(
    folder: str | Path,
    *,
    submissions: str | Path | Sequence[str | Path] = (),
    paid: str | Path | Sequence[str | Path] = (),
    minutes: float | None = None,
    out: str | Path | None = None,
    **reading: Any,
) -> Payments:
    """Write the payment file and Prolific's approval and bonus lists. No money moves.

    Args:
        folder: The study's folder.
        submissions: Prolific's export of the study, or several. The statuses are stored, and from
            then on whoever returned or was rejected has that `status` in the data.
        paid: Earlier bonus lists that you have paid. Their people get no second bonus.
        minutes: The study's length as advertised. Under 5, one failed attention check is grounds
            for rejection. By default it takes two.
        out: The folder to write, by default a new one in the study's exports/.
        **reading: Options of `tables.read_table`, for `submissions`.

    Returns:
        The folder, and counts of what to do.

    Example:
        >>> import tempfile
        >>> from inducta import study
        >>> folder = study.new_study(tempfile.mkdtemp()).folder
        >>> study.pay(folder).approvals
        0
    """
    if minutes is not None and not minutes > 0:
        raise InputError(f"--minutes must be above 0, not {minutes:g}.")
    study = load_study(folder)
    out = dated(study.folder / "exports", "payments") if out is None else Path(out)
    require_new(out)
    have_bonus = {id for file in _several(paid) for id in _read_bonus_list(Path(file))}
    listed = read_submissions(files, **reading) if (files := _several(submissions)) else None
    if listed is not None:
        store_statuses(study, listed)
    snapshot = read_snapshot(study)
    table = payment_table(snapshot, minutes, listed, study.settings.prolific.preview_ids)

    approved = table["prolific_pid"][table["action"] == "approve"].tolist()
    # Someone under review gets their bonus once Prolific's export shows them as approved.
    due = (table["action"] == "approve") | (table["reason"] == _APPROVED)
    bonuses = table[due & (table["bonus"] > 0) & ~table["prolific_pid"].isin(have_bonus)]
    bonus = snapshot.design.procedure.bonus
    with new_folder(out) as draft:
        tables.write_csv(table, draft / "payments.csv")
        write_text(draft / "approve.txt", "\n".join(approved))
        if bonus:
            pairs = zip(bonuses["prolific_pid"], bonuses["bonus"], strict=True)
            write_text(draft / "bonus.txt", "\n".join(f"{id},{amount:.2f}" for id, amount in pairs))
        for path in draft.iterdir():
            path.chmod(0o600)
    counts = sorted(Counter(zip(table["action"], table["reason"], strict=True)).items())
    return Payments(
        folder=out,
        actions=[{"action": action, "reason": why, "people": n} for (action, why), n in counts],
        approvals=len(approved),
        bonuses=len(bonuses),
        bonus_total=round(float(bonuses["bonus"].sum()), 2),
        currency=bonus.currency if bonus else None,
    )


def payment_table(
    snapshot: Snapshot,
    minutes: float | None = None,
    submissions: pd.DataFrame | None = None,
    preview_ids: Iterable[str] = (),
) -> pd.DataFrame:
    """A row for everyone who came with an ID, and for each claim on Prolific that has no record."""
    schedule, rows = Schedule(snapshot.design), []
    failures = 1 if minutes is not None and minutes < SHORT_MINUTES else 2
    for record in snapshot.records:
        if record.prolific_pid is not None:
            row = participant_row(schedule, record)
            may_reject = row["checks_failed"] >= failures
            flags = [flag for flag in row["flags"].split() if flag != "attention" or may_reject]
            row |= {name: getattr(record, name) for name in _COLUMNS[3:7]}
            row["action"], row["reason"] = _decide(record, row, may_reject)
            rows.append(row | {"flags": " ".join(flags)})
    if submissions is not None:
        known = {id.lower() for id in [*preview_ids, *(row["prolific_pid"] for row in rows)]}
        rows += [
            {"prolific_pid": id, "session_id": submission, "prolific_status": status}
            | {"action": "review", "reason": "no record here: withdrew, declined or never came"}
            for submission, id, status in submissions.itertuples(index=False)
            if status == _CLAIM and id not in known
        ]
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"bonus": float, "checks_failed": "Int64"})


def _decide(record: Record, row: Mapping[str, Any], may_reject: bool) -> tuple[str, str]:
    """The action and its reason. Speed and constant answers are never grounds."""
    there, finished = record.prolific_status, record.status == "complete"
    if there in ("approved", "partially approved") and finished:
        return "none", _APPROVED
    if there in ("approved", "partially approved", "screened out", "rejected", "returned"):
        return "none", f"{there} on Prolific"
    if record.status == "active":
        return "wait", "still taking part"
    if record.source != "prolific":
        return ("pay yourself", "finished by a link of yours") if finished else _UNFINISHED
    if record.status == "failed_comprehension":
        return "ask to return", "failed the comprehension check"
    if not finished:
        return ("review", "claims payment, but did not finish") if there == _CLAIM else _UNFINISHED
    if not PROLIFIC_ID.fullmatch(record.prolific_pid or ""):
        return "review", "the ID is not of Prolific's form"
    if may_reject:
        return "review", f"failed {row['checks_failed']} of {row['checks']} attention checks"
    if there == "timed out":
        return "review", "finished, but timed out on Prolific"
    return "approve", "finished"


def _several(files: str | Path | Sequence[str | Path]) -> Sequence[str | Path]:
    return [files] if isinstance(files, str | Path) else files


def _read_bonus_list(path: Path) -> list[str]:
    """The IDs in a bonus.txt."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    for line in lines:
        id, _, amount = line.partition(",")
        if not (PROLIFIC_ID.fullmatch(id) and amount):
            raise InputError(f"{path} is not a bonus list. Name a bonus.txt that you have paid.")
    return [line.partition(",")[0] for line in lines]
