"""The embedded model: get its file, and run llama.cpp on it in a child process."""
