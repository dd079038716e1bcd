"""The built-in tools: a plugin folder like any other. Heavy imports wait until a call.

Every request carries their docstrings, so those are as short as will do.
"""
