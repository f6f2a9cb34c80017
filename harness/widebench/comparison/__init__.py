"""Which pipeline suits a user's table: the grid, the leaderboard and the saved winner."""
