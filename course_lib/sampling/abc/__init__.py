"""Approximate Bayesian computation: posteriors of models that can only be simulated."""
