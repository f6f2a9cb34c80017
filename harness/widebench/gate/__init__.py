"""The gate: widebench's own ports against R."""
