"""The MCP server, through which an agent asks what was done before."""
