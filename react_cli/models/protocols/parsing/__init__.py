"""Read what a model wrote as text: one reader for each dialect, and no I/O."""
