"""Replacing a posterior by a simpler distribution that is close to it."""
