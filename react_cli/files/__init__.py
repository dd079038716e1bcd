"""The user's files, and the text, numbers and words in them."""
