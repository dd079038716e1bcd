"""The built-in tools: a plugin folder like any other. Heavy imports wait until a call."""
