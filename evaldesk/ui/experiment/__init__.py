"""An experiment: its leaderboard, its grid of cases and its pairwise judging."""
