"""From a protocol to units of work, through the runner, into the store."""
