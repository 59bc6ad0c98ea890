"""Causal discovery in time series and tables."""
