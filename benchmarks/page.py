"""Measurements as Markdown tables."""

import re
from pathlib import Path


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{figure(seconds * scale)} {unit}"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def markdown(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(c.replace("|", "\\|") for c in row) + " |" for row in lines)


def contest_rows(contest: dict) -> list[list[str]]:
    rows = []
    for peer, seconds in contest["peers"].items():
        ratio = seconds / contest["seconds"]
        rows.append(["", "", f"{peer}: {duration(seconds)}", f"{figure(ratio)}×"])
    rows = rows or [["", "", "–", "–"]]
    rows[0][:2] = contest["job"], duration(contest["seconds"])
    return rows


def tables(contests: list[dict], scaling: list[dict]) -> str:
    parts = []
    if contests:
        rows = [row for contest in contests for row in contest_rows(contest)]
        parts.append(markdown(["Job", "Inducta", "Peer", "Speed-up"], rows))
        parts.append("\n".join(f"- *{c['job']}:* {c['note']}" for c in contests if c["note"]))
    rows = [
        [
            f"`{entry['name'].strip('`')}`",
            " / ".join(f"{run['size']:,}" for run in entry["runs"]) + f" {entry['unit']}",
            " / ".join(duration(run["first"]) for run in entry["runs"]),
            " / ".join(duration(run["later"]) for run in entry["runs"]),
            " / ".join(f"{run['megabytes']:,.0f}" for run in entry["runs"]),
        ]
        for entry in scaling
    ]
    parts.append(markdown(["Call or command", "Sizes", "First", "Later", "Peak MB"], rows))
    return "\n\n".join(filter(None, parts))


def shortfalls(contests: list[dict]) -> list[str]:
    """The jobs that lead a peer by less than they should."""
    return [
        f"{contest['job']}: {figure(seconds / contest['seconds'])}× {peer}, not {figure(aim)}×."
        for contest in contests
        for peer, seconds in contest["peers"].items()
        if seconds / contest["seconds"] < (aim := contest["targets"].get(peer, 0))
    ]


def replace(path: Path, topic: str, content: str) -> None:
    """Put `content` between the page's two `<!-- topic -->` marks."""
    mark = f"<!-- {topic} -->"
    text, count = re.subn(
        f"{mark}.*{mark}",
        lambda _: f"{mark}\n\n{content}\n\n{mark}",
        path.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    if not count:
        raise SystemExit(f"{path} needs two {mark} marks.")
    path.write_text(text, encoding="utf-8")
