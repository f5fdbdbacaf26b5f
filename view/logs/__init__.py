"""Draws logs."""
