"""Tables in files, and SQL over them.

`query` is the way in. `catalog` names a folder's tables, and `loading` opens each by its format.
Text is split by `delimited`, and `grid` sorts its lines with `header`, `totals` and `summaries`.
The result is a `table` of text, whose `columns` are typed by `quantities` and `dates` when `duck`
runs a query.
"""
