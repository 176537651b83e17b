"""Workers, and lanes in the queue."""

import sqlalchemy as sa
from alembic import op

revision = "8"
down_revision = "7"

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_GROUP, _PUBLISH, _JUDGE = 8, 16, 128
_BULK, _ASIDE = 2, 4
_CLAIMED = sa.text("worker IS NOT NULL")


def upgrade() -> None:
    op.drop_column("state", "hold_until")
    if op.get_bind().dialect.supports_sequences:
        op.execute("CREATE SEQUENCE receipts")
        op.execute("SELECT setval('receipts', receipt) FROM state WHERE receipt > 0")
    op.create_table(
        "holds",
        sa.Column("sender", sa.Text(), primary_key=True),
        sa.Column("until", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "workers",
        sa.Column("number", _NUMBER, primary_key=True),
        sa.Column("seat", sa.Integer(), nullable=False),
        sa.Column("lane", sa.Integer(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.execute("CREATE TABLE old_queue AS SELECT * FROM queue")
    op.drop_table("queue")
    article = sa.ForeignKey("articles.number", ondelete="CASCADE")
    op.create_table(
        "queue",
        sa.Column("article", _NUMBER, article, primary_key=True, autoincrement=False),
        sa.Column("work", sa.Integer(), nullable=False),
        sa.Column("receipt", sa.BigInteger(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=False),
        sa.Column("failed", sa.BigInteger()),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("lane", sa.Integer(), nullable=False),
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("worker", _NUMBER, sa.ForeignKey("workers.number", ondelete="SET NULL")),
    )
    op.create_index("queue_by_lane", "queue", ["lane", "sender", "step"])
    op.create_index(
        "queue_by_worker", "queue", ["worker"], sqlite_where=_CLAIMED, postgresql_where=_CLAIMED
    )
    # Grouping took in what are now three steps. The index may have been half filled.
    later = f"CASE WHEN work & {_GROUP | _PUBLISH} > 0 THEN {_PUBLISH | _JUDGE} ELSE 0 END"
    op.execute(
        f"INSERT INTO queue SELECT article, work | {later}, receipt, version, attempts, error,"
        f" failed, work & -work, CASE WHEN failed IS NULL THEN {_BULK} ELSE {_ASIDE} END,"
        " 'rebuild', NULL FROM old_queue"
    )
    op.drop_table("old_queue")
