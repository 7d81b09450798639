"""The `sonopinion` command."""
