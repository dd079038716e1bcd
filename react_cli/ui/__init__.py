"""The terminal: panels, streaming Markdown, prompts and the chat."""
