"""Step-by-step ReAct for small models: three narrow prompts a step, each under a grammar."""
