"""The files of a core's folder, as text. docs/integration.md describes them. `bif` writes a model."""
