"""Opens what users stored, with any release. Every migration and every old name is here."""
