"""The tools that change the working folder. They run in our process, which keeps their state."""
