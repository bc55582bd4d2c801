"""The local page: rendered on the server, with no script and nothing loaded from elsewhere."""
