"""Errors, atomic writes, archive assets, the Hugging Face hub and size limits."""
