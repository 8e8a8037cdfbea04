"""Conditions, questionnaires, trials that are drawn in several steps, and more of each response."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_COLUMNS = {
    "study": {"signups_since": sa.Double, "signups": sa.Integer},
    "participants": {
        "condition": sa.String,
        "block_order": sa.Integer,
        "earlier_sessions": sa.String,
        "prolific_status": sa.String,
        "earlier_in_browser": sa.Integer,
        "more_trials": sa.Boolean,
        "commit_position": sa.Integer,
        "committed": sa.Text,
        "checks_failed": sa.Integer,
    },
    "responses": {
        "reloaded": sa.Boolean,
        "plot_width": sa.Integer,
        "plot_height": sa.Integer,
        "task_version": sa.String,
    },
}


def upgrade() -> None:
    for table, columns in _COLUMNS.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))

    # SQLite cannot change a primary key in place.
    parent = "participants.number"
    op.create_table(
        "plans_in_steps",
        sa.Column("number", sa.Integer, sa.ForeignKey(parent), primary_key=True),
        sa.Column("start", sa.Integer, primary_key=True, server_default="0"),
        sa.Column("trials", sa.Text, nullable=False),
        sa.Column("task_version", sa.String),
    )
    op.execute("INSERT INTO plans_in_steps (number, trials) SELECT number, trials FROM plans")
    op.drop_table("plans")
    op.rename_table("plans_in_steps", "plans")

    op.create_table(
        "questionnaires",
        sa.Column("number", sa.Integer, sa.ForeignKey(parent), primary_key=True),
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("answers", sa.Text, nullable=False),
    )
    op.create_table(
        "signed_links",
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("browser", sa.String, nullable=False),
    )
