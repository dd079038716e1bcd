"""Score an agent on a table of questions, and run saved conversations against today's tools."""
