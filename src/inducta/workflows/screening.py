"""Who is analysed. Everyone stays in the table of participants, with the reason if they are not."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from inducta.study.records import FLAGS as STUDY_FLAGS

if TYPE_CHECKING:
    from inducta.report.page import Item

FLAGS = {**STUDY_FLAGS, "short": "under half as many trials as the median participant"}
_REASONS = {
    "active": "still taking part",
    "abandoned": "did not finish",
    "failed_comprehension": "failed the comprehension check",
    "withdrawn": "withdrew",
    "declined": "declined consent",
    "returned": "returned the submission on Prolific",
    "rejected": "were rejected on Prolific",
}
_SHOWN = [
    *["participant", "condition", "status", "trials", "checks_failed"],
    *["flags", "included", "reason"],
]


def screen(
    participants: pd.DataFrame,
    trials: pd.DataFrame,
    *,
    exclude_flagged: bool,
    include_unfinished: bool,
) -> pd.DataFrame:
    """The participants, with `included` and the `reason` for leaving someone out."""
    status = participants["status"]
    kept = ["complete", "active", "abandoned"] if include_unfinished else ["complete"]
    reason = status.map(lambda name: "" if name in kept else _REASONS.get(name, name)).astype(str)
    responded = participants["participant"].isin(trials["participant"].unique())
    reason[(reason == "") & ~responded] = "no responses"
    if exclude_flagged:
        reason[(reason == "") & (participants["flags"] != "")] = "flagged"
    return participants.assign(included=reason == "", reason=reason)


def exclusions(participants: pd.DataFrame) -> pd.DataFrame:
    """How many were left out for each `reason`."""
    counts = participants["reason"][~participants["included"]].value_counts().sort_index()
    return counts.rename("participants").reset_index()


def flags(participants: pd.DataFrame) -> pd.DataFrame:
    """How many carry each `flag`, among those `analysed` and those `excluded`."""
    own = participants["flags"].str.split().explode().dropna()
    included = participants["included"][own.index].to_numpy()
    rows = [
        (flag, FLAGS.get(flag, flag), included[own == flag].sum(), (~included[own == flag]).sum())
        for flag in sorted(own.unique())
    ]
    return pd.DataFrame(rows, columns=["flag", "meaning", "analysed", "excluded"])


def section(everyone: pd.DataFrame, exclusions: pd.DataFrame, flags: pd.DataFrame) -> list[Item]:
    """What a report says about the participants."""
    from inducta.report.page import Sheet

    if everyone.empty:
        return []
    items: list[Item] = []
    if words := _demographics(everyone[everyone["included"]]):
        items.append(words)
    if len(exclusions):
        items.append(Sheet("exclusions", exclusions, "Who was left out, and why."))
    if len(flags):
        caption = "Flags. They exclude nobody unless --exclude-flagged is given."
        items.append(Sheet("flags", flags, caption))
    shown = everyone[[name for name in _SHOWN if name in everyone]]
    return [*items, Sheet("participants", everyone, "Every participant", shown, folded=True)]


def _demographics(people: pd.DataFrame) -> str:
    parts = []
    if "age" in people and (ages := people["age"].dropna()).size > 1:
        parts.append(f"Mean age {ages.mean():.1f} (SD {ages.std():.1f}; {ages.size:,} gave it).")
    if "gender" in people and (counts := people["gender"].value_counts()).size:
        parts.append(f"Gender, where given: {', '.join(f'{n:,} {g}' for g, n in counts.items())}.")
    if "bonus" in people and (bonus := people["bonus"].dropna()).size:
        parts.append(f"The mean bonus is {bonus.mean():.2f}, and the highest {bonus.max():.2f}.")
    return " ".join(parts)
