"""Scan, import and sync: from the sources into the store."""
