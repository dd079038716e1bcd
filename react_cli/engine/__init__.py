"""The agent's loop. Start reading at `loop.py`."""
