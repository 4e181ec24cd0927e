"""Reads a store of an older format without changing it. An older router may still be using it, or it is a backup."""

from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Table, cast, column, false, inspect, literal, select, table

from callwheel.store import tables

EMPTY_VALUES: dict[type, object] = {str: "", int: 0, float: 0, bool: False}


def _stand_in(missing: Column[Any]) -> ColumnElement[Any]:
    value = None if missing.nullable else EMPTY_VALUES[missing.type.python_type]
    return cast(literal(value), missing.type).label(missing.name)


def _cover(connection: Connection, wanted: Table, found: set[str], schema: str | None) -> None:
    """Put a temporary view in front of the table. Both databases look among the temporary names first."""
    query = select(*(column(one.name) if one.name in found else _stand_in(one) for one in wanted.c))
    query = query.select_from(table(wanted.name, schema=schema)) if found else query.where(false())
    text = query.compile(connection, compile_kwargs={"literal_binds": True})
    connection.exec_driver_sql(f"CREATE TEMPORARY VIEW {wanted.name} AS {text}")


def show_as_current(connection: Connection) -> None:
    """Until the transaction is rolled back, the tables and columns that the store lacks are there, and are empty."""
    inspector = inspect(connection)
    found = {name: {one["name"] for one in columns} for (_, name), columns in inspector.get_multi_columns().items()}
    # The older sums by the hour may lack a figure. When no hour counts as summed, reports read the calls themselves.
    del found[tables.summed.name]
    for wanted in tables.metadata.sorted_tables:
        if not set(wanted.c.keys()) <= (columns := found.get(wanted.name, set())):
            _cover(connection, wanted, columns, inspector.default_schema_name)
