"""`runa mcp`: the Model Context Protocol server through which a coding agent debugs."""
