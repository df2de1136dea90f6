"""Calls to models and to the apps under test."""
