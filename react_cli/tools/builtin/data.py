"""SQL over the user's tables."""

from collections.abc import Sequence

from react_cli.files.tables.query import query
from react_cli.tools.tool import tool


@tool(confirm_argument="save_as", parallel=False)
def query_data(
    path: str, sql: str = "", save_as: str = "", chart: str = "", _typed: Sequence[str] = ()
) -> str:
    """Run SQL on a CSV, Excel, JSON, Parquet or SQLite file (table a for a.csv), or on a folder of them to join. No sql lists the columns.

    Args:
        save_as: A new file for the result.
        chart: bar, line or scatter.
    """  # noqa: E501
    return query(path, sql, save_as, chart, _typed)
