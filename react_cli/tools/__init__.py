"""Tools: from a function to a schema, from a folder to worker processes, from a call to text."""
