"""What a tool's database holds. Its tables and columns differ from release to release."""

import apsw


def table_names(connection: apsw.Connection) -> set[str]:
    """The database's tables, without its views."""
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")}


def column_names(connection: apsw.Connection, table: str) -> set[str]:
    """Empty if there is no such table."""
    return {name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))}
