"""A core behind a UART, for a board."""
