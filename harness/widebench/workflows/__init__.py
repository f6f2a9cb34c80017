"""One module per command: compute into a store, then publish from it."""
