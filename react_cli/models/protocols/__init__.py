"""How a prompt is put to a model, and how its reply is read. No I/O."""
