"""Checks, array types, locks and phrases that every layer shares."""
