"""Record R's answers beside a test, and replay them where there is no R."""
