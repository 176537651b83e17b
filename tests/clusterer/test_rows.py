"""Writing many rows at once leaves the same table on both databases."""

import random
from contextlib import closing

from sqlalchemy import Boolean, Column, Double, LargeBinary, MetaData, Table, Text, select

from samestory_clusterer.store.database import Database
from samestory_clusterer.store.rows import insert_rows, update_rows, upsert_rows
from samestory_clusterer.store.schema import Number

VALUES = {
    Number: [0, -1, 2**62],
    Double: [0, 0.1, -1e300],
    Boolean: [False, True, 1],
    Text: ["", "NULL", '{a,"b"}\\\'%s?', "wyborów 選舉"],
    LargeBinary: [b"", b"\0\xff"],
}
TABLE = Table(
    "scratch",
    MetaData(),
    Column("key", Number, primary_key=True),
    *(Column(f"value{at}", kind) for at, kind in enumerate(VALUES)),
)


def test_rows_are_read_back_as_they_were_written(store):
    rng, expected = random.Random(0), {}

    def rows(keys):
        return [(key, *(rng.choice([None, *one]) for one in VALUES.values())) for key in keys]

    with closing(Database(store.settings)) as database, database.write() as connection:
        TABLE.create(connection)
        for _ in range(30):
            repeating = rows(rng.choices(range(60), k=rng.randrange(8)))
            upsert_rows(connection, TABLE, repeating)
            expected |= {row[0]: row for row in repeating}

            added = rows(rng.sample(range(60), rng.randrange(3)))
            insert_rows(connection, TABLE, added, "DO NOTHING")
            expected = {row[0]: row for row in added} | expected

            changed = rows(rng.sample(range(60), rng.randrange(8)))
            update_rows(connection, TABLE.columns, changed)
            expected |= {row[0]: row for row in changed if row[0] in expected}

            assert {row[0]: tuple(row) for row in connection.execute(select(TABLE))} == expected
