"""Voting, grading and the pipelines that join the stages."""
