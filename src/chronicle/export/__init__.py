"""A session as it leaves Chronicle: chosen, redacted, and written as Markdown, JSON or HTML."""
