"""Readers for the tools' logs. They know nothing of the store or of HTTP."""
