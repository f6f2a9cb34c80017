"""Steps that prepare a table for any method."""
