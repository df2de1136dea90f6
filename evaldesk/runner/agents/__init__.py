"""Runs against long-running agents, which are sent each case and post its result later."""
