"""The context of one command, and the state that it keeps between runs."""
