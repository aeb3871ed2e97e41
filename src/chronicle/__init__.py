"""Chronicle: a local time machine for AI coding sessions. The public Python API is `chronicle.plugin`."""
