"""SQL over the user's tables."""

from collections.abc import Sequence

from react_cli.files.tables.query import query
from react_cli.tools.tool import tool


@tool(
    hint="Any question on the user's tables:",
    role="tables",
    confirm_argument="save_as",
    parallel=False,
)
def query_data(
    path: str, sql: str = "", save_as: str = "", chart: str = "", _typed: Sequence[str] = ()
) -> str:
    """SQL on a table file (a.csv is a) or folder. No sql lists columns.

    chart: bar, line or scatter.
    """
    return query(path, sql, save_as, chart, _typed)
