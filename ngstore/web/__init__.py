"""The HTTP API and the page, which are a thin layer over `Store`."""
