"""Blame: the tool, session and prompt behind each line of a file."""
