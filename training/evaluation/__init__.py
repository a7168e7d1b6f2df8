"""Scoring a policy, by episodes or by levels, and filming it."""
