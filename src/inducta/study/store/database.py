"""Open a study's database so that every commit is on disk, and keep it to one study and design."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sqlalchemy as sa
from pydantic_core import to_jsonable_python

from inducta.errors import InputError, require_extra
from inducta.study.settings import FILE, Study
from inducta.study.store import schema, sqlite_files
from inducta.study.store.schema import participants, questionnaires, responses

REVISION = "0002"
"""The newest migration. Knowing it saves loading Alembic when there is nothing to do."""

_LOCK_SECONDS = 10
_PRAGMAS = [
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",  # On macOS a plain fsync stops at the drive's cache.
    "secure_delete = ON",
    "foreign_keys = ON",
]


def sqlite_file(study: Study) -> Path | None:
    """The study's SQLite file, or None if it uses PostgreSQL."""
    database = study.settings.database
    return None if "://" in database else study.folder / database


def require_served(study: Study) -> None:
    """Refuse a study that has no SQLite file yet, as opening one would make it."""
    if (path := sqlite_file(study)) and not path.exists():
        raise InputError(f"{path} does not exist, as the study has never been served.")


def make_engine(study: Study, *, write: bool) -> sa.Engine:
    """An engine whose transactions take the write lock, or read one snapshot."""
    path = sqlite_file(study)
    return _postgres(study, write) if path is None else _sqlite(path, write)


def _sqlite(path: Path, write: bool) -> sa.Engine:
    if write:
        sqlite_files.require_version()
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _LOCK_SECONDS, "isolation_level": None},
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")

    return engine


def _postgres(study: Study, write: bool) -> sa.Engine:
    try:
        url = sa.make_url(study.settings.database)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise InputError(
            f"{study.folder / FILE}: database: give a file's name, such as study.db, "
            "or postgresql://USER@HOST/NAME."
        )
    require_extra("psycopg", "postgres")
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={"connect_timeout": 5, "tcp_user_timeout": 10_000},
        isolation_level="READ COMMITTED" if write else "REPEATABLE READ",
        hide_parameters=True,
        pool_pre_ping=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        if connection.execute("SHOW synchronous_commit").fetchone()[0] == "off":
            connection.execute("SET synchronous_commit = on")
        connection.commit()

    return engine


@contextmanager
def named_failures(study: Study) -> Iterator[None]:
    """Turn an error of the database's driver into `InputError`."""
    try:
        yield
    except (sa.exc.DBAPIError, sqlite3.Error) as error:
        url = study.settings.database
        place = sqlite_file(study) or sa.make_url(url).render_as_string(hide_password=True)
        raise InputError(f"Cannot use the database {place}: {cause(error)}") from None


@contextmanager
def transaction(study: Study, *, write: bool) -> Iterator[sa.Connection]:
    """One transaction, for a command. A database that fails raises `InputError`."""
    engine = make_engine(study, write=write)
    try:
        with named_failures(study):
            with engine.begin() as connection:
                if write:
                    migrate(connection)
                    connection.execute(sa.select(schema.study.c.id).with_for_update())
                yield connection
            if write:
                scrub(engine)
    finally:
        engine.dispose()


def stored_in(study: Study, file: Path) -> Study:
    """The same study, with another SQLite file for its database."""
    settings = study.settings.model_copy(update={"database": str(file.resolve())})
    return replace(study, settings=settings)


def require_intact(study: Study, file: Path | None = None) -> None:
    """Refuse a damaged SQLite database, in which a query may miss rows and report no error.

    `file` is a copy to check in its place.
    """
    path = sqlite_file(study)
    with named_failures(study):
        damage = path and path.exists() and sqlite_files.find_damage(file or path)
    if damage:
        raise InputError(
            f"{path} is damaged ({damage}). Stop the server, and put a backup in its place with: "
            f"inducta study restore {study.folder} BACKUP"
        )


@contextmanager
def readable(study: Study) -> Iterator[Study]:
    """The study with its database checked, and copied to a temporary folder if it is read-only."""
    path = sqlite_file(study)
    if path is None or not path.exists() or sqlite_files.is_writable(path):
        require_intact(study)
        yield study
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        with named_failures(study):
            sqlite_files.copy(path, copy)
        require_intact(study, copy)
        yield stored_in(study, copy)


def cause(error: Exception) -> str:
    """The driver's first line, which holds none of the values that were sent."""
    return str(getattr(error, "orig", error)).partition("\n")[0]


def scrub(engine: sa.Engine) -> bool:
    """Empty SQLite's write-ahead log, which still holds deleted rows, and say whether it is empty.

    It cannot be emptied while another connection reads. Waiting for that would stall all writers.
    """
    if engine.dialect.name != "sqlite":
        return True
    with closing(engine.raw_connection()) as connection:
        cursor = connection.cursor()
        cursor.execute("PRAGMA busy_timeout = 0")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return cursor.fetchall()[0][0] == 0
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {1000 * _LOCK_SECONDS}")


def revision(connection: sa.Connection) -> str | None:
    """The last migration that the database has had, or None if it is new."""
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(sa.text("SELECT version_num FROM alembic_version"))


def migrate(connection: sa.Connection) -> None:
    """Bring the tables up to date."""
    if revision(connection) == REVISION:
        return
    from alembic import command, config, util

    settings = config.Config(attributes={"connection": connection})
    scripts = str(Path(__file__).parent / "migrations")
    settings.set_main_option("script_location", scripts.replace("%", "%%"))
    try:
        command.upgrade(settings, "head")
    except util.CommandError:
        raise InputError(
            f"The database is at revision {revision(connection)}, which this Inducta does not "
            "know. Upgrade Inducta, or give the study a database of its own."
        ) from None


def stored_design(connection: sa.Connection, study: Study) -> dict[str, Any] | None:
    """The design that the database was last served with. It must be this study's."""
    row = connection.execute(sa.select(schema.study)).first()
    if row and row.id != study.settings.id:
        raise InputError(
            f"{study.folder / FILE}: database: it holds the study with id {row.id}, not "
            f"{study.settings.id}. Give each study a database of its own."
        )
    return row.design if row else None


def changes(stored: dict[str, Any], study: Study) -> list[str]:
    """Each key of the design that differs from the stored one."""
    if stored["task"] != study.design.name:
        return [f"task was {stored['task']!r}"]
    # A setting that a later release added takes its default.
    fields = type(study.design).model_fields.items()
    defaults = {
        key: to_jsonable_python(field.get_default(call_default_factory=True))
        for key, field in fields
        if not field.is_required()
    }
    before, now = _by_key(defaults | stored["design"]), _by_key(study.design.to_dict()["design"])
    return [
        f"{key} was {'not set' if before.get(key) in (None, [], {}) else repr(before[key])}"
        for key in now | before
        if before.get(key) != now.get(key)
    ]


def _by_key(design: dict[str, Any]) -> dict[str, Any]:
    """The settings under their keys in study.toml."""
    own = {f"design.{key}": value for key, value in design.items() if key != "procedure"}
    return own | design["procedure"]


def is_real(study: Study) -> sa.ColumnElement[bool]:
    """Selects the participants who are not the researcher's previews."""
    pid = sa.func.coalesce(participants.c.prolific_pid, "")
    return ~participants.c.preview & pid.not_in(study.settings.prolific.preview_ids)


def _require_fsync(connection: sa.Connection) -> None:
    """Unlike `synchronous_commit`, a connection cannot turn this on for itself."""
    postgres = connection.dialect.name == "postgresql"
    if postgres and connection.scalar(sa.text("SHOW fsync")) == "off":
        raise InputError(
            "PostgreSQL runs with fsync off, so a power cut could destroy stored responses. "
            "Set fsync = on in postgresql.conf, and reload it."
        )


def prepare(study: Study) -> None:
    """Make the database ready to serve `study`. Refuse a design that real responses predate."""
    require_intact(study)
    if (path := sqlite_file(study)) and not path.exists():
        path.touch(mode=0o600)
    with transaction(study, write=True) as connection:
        _require_fsync(connection)
        stored = stored_design(connection, study)
        if stored and (changed := changes(stored, study)):
            real = sa.select(sa.func.count()).where(is_real(study))
            joins = [table.join(participants) for table in (responses, questionnaires)]
            if count := sum(connection.scalar(real.select_from(join)) or 0 for join in joins):
                raise InputError(
                    f"The study has {count:,} responses, so its design cannot change: "
                    f"{'; '.join(changed)}. Put that back, or make a new study."
                )
            _start_over(connection)
        elif stored:
            return
        row = {"fingerprint": study.design.fingerprint(), "design": study.design.to_dict()}
        if stored:
            connection.execute(sa.update(schema.study).values(row))
        else:
            connection.execute(sa.insert(schema.study).values(id=study.settings.id, **row))


def _start_over(connection: sa.Connection) -> None:
    """Send everyone who has begun back to the instructions, to be given a condition anew."""
    for table in schema.PERSONAL:
        connection.execute(sa.delete(table))
    begun = sa.update(participants).where(participants.c.status.in_(["trials", "complete"]))
    connection.execute(begun.values(status="instructions", comprehension_tries=0))
    progress = ["condition", "block_order", "trial_count", "more_trials", "commit_position"]
    connection.execute(sa.update(participants).values(dict.fromkeys(progress)))


def served_fingerprint(connection: sa.Connection) -> str:
    """Take the lock that writers share, and return the fingerprint of the design in force."""
    query = sa.select(schema.study.c.fingerprint).with_for_update()
    return connection.execute(query).scalar_one()
