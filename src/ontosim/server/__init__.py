"""An MCP server on standard input and output. It needs the extra `ontosim[mcp]`."""
