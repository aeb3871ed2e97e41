"""A sample project with sessions from all six tools, made in a scratch folder."""
