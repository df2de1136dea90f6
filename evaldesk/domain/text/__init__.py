"""Rules about text that several features share."""
