"""The network interfaces of the library: REST, and MCP over stdio and HTTP."""
