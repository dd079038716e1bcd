"""Talk to model servers: send, assemble, retry, and adapt to what each one refuses."""
