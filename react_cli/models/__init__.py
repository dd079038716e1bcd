"""Everything about talking to a model. Start reading at `served.py`."""
