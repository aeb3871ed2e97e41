"""The normalized types that all tools' logs are turned into."""
