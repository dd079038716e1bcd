"""Guidance for models too small to steer a loop, on llama.cpp or Ollama.

Such a model stops a hop early, or runs on a call too far. But it is good at turning a question
into one Python expression. So it writes that as a plan; we check the plan, and
walk through it a call at a time. Start reading at `planner.py`.
"""
