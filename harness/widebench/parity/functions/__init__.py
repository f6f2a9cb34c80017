"""Any Python function against any R function."""
