"""Units of work, the store that keeps them, and the processes that compute them."""
