"""The replicated studies."""
