"""Putting an agent together: its saved form, what it is told, and the agents that it calls."""
