"""The search for the most accurate core within a budget."""
