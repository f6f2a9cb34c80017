"""The first statement at which a port and its R original part."""
