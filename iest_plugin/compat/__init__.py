"""Patches that run AllenNLP on a current stack. docs/architecture.md lists them."""
