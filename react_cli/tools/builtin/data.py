"""SQL over the user's tables."""

from react_cli.files.tables.query import query


def query_data(path: str, sql: str = "") -> str:
    """Run SQL on a CSV, Parquet or SQLite file (table a for a.csv). No sql lists the columns."""
    return query(path, sql)
