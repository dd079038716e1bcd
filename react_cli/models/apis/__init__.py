"""Other APIs, translated to and from the Chat Completions shapes that the rest of us use."""
