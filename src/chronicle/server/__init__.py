"""The HTTP API and the web app. A route parses the request, calls a feature, and returns its result."""
