"""The nodes between a lap's views and its ballots."""
