"""Options, the environment and files, resolved into settings."""
