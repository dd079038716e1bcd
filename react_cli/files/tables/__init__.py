"""Tables as people save them, loaded for SQL."""
