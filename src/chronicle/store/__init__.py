"""The archive: its schema, its migrations and all SQL."""
