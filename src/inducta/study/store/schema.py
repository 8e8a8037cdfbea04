"""The tables as they are now. A change here needs a migration in migrations/versions."""

import sqlalchemy as sa

metadata = sa.MetaData()


def _participant(**options: bool) -> sa.Column[int]:
    key = sa.ForeignKey("participants.number")
    return sa.Column("number", sa.Integer, key, nullable=False, **options)  # type: ignore[arg-type]


# One row. Every transaction that writes locks it first, so workers take turns.
study = sa.Table(
    "study",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("fingerprint", sa.String, nullable=False),
    sa.Column("design", sa.JSON, nullable=False),
    sa.Column("signups_since", sa.Double),
    sa.Column("signups", sa.Integer),
)

# Times are seconds since 1970. `identity` is a salted hash of the Prolific ID: it outlives a
# withdrawal, so that nobody takes part twice. `trial_count` trials have been released to the
# browser, and `more_trials` says whether others may follow. `committed` is the part of the response
# at `commit_position` that can no longer change. `block_order` indexes `Schedule.orders`.
participants = sa.Table(
    "participants",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("pseudonym", sa.String, nullable=False, unique=True),
    sa.Column("status", sa.String, nullable=False),
    sa.Column("preview", sa.Boolean, nullable=False),
    sa.Column("source", sa.String),
    sa.Column("identity", sa.String, unique=True),
    sa.Column("prolific_pid", sa.String),
    sa.Column("study_id", sa.String),
    sa.Column("session_id", sa.String),
    sa.Column("comprehension_tries", sa.Integer),
    sa.Column("trial_count", sa.Integer),
    sa.Column("age", sa.Integer),
    sa.Column("gender", sa.String),
    sa.Column("started_at", sa.Double),
    sa.Column("seen_at", sa.Double),
    sa.Column("finished_at", sa.Double),
    sa.Column("condition", sa.String),
    sa.Column("block_order", sa.Integer),
    sa.Column("earlier_sessions", sa.String),
    sa.Column("prolific_status", sa.String),
    sa.Column("earlier_in_browser", sa.Integer),
    sa.Column("more_trials", sa.Boolean),
    sa.Column("commit_position", sa.Integer),
    sa.Column("committed", sa.Text),
    sa.Column("checks_failed", sa.Integer),
)

# SHA-256 of each browser's secret. `owner` marks the browser in which consent was given.
tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("digest", sa.String, primary_key=True),
    _participant(index=True),
    sa.Column("owner", sa.Boolean, nullable=False),
)

# A participant's trials, stored before they are shown. Each row is a JSON list of `Trial`, which
# replaces whatever earlier rows hold from position `start` on.
plans = sa.Table(
    "plans",
    metadata,
    _participant(primary_key=True),
    sa.Column("start", sa.Integer, primary_key=True, server_default="0"),
    sa.Column("trials", sa.Text, nullable=False),
    sa.Column("task_version", sa.String),
)

responses = sa.Table(
    "responses",
    metadata,
    _participant(primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("response", sa.Text, nullable=False),
    sa.Column("rt_ms", sa.Integer, nullable=False),
    sa.Column("stored_at", sa.Double, nullable=False),
    sa.Column("reloaded", sa.Boolean),
    sa.Column("plot_width", sa.Integer),
    sa.Column("plot_height", sa.Integer),
    sa.Column("task_version", sa.String),
)

# The answers to one questionnaire, as a JSON object by item.
questionnaires = sa.Table(
    "questionnaires",
    metadata,
    _participant(primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("answers", sa.Text, nullable=False),
)

# Hashes of each signed link that was opened in time, and of the token of the browser that did so.
signed_links = sa.Table(
    "signed_links",
    metadata,
    sa.Column("digest", sa.String, primary_key=True),
    sa.Column("browser", sa.String, nullable=False),
)

PERSONAL = (responses, questionnaires, plans)
"""What a withdrawal deletes, along with the participant's details."""
