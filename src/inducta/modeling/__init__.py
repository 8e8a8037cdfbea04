"""Fit, compare and recover models of people."""
