"""The studies' data sets, their download cache, and readers for users' files."""
