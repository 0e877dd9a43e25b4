"""The operations on a store. The CLI, the REST API and the MCP server are thin interfaces over them."""
