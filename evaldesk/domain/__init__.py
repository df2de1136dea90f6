"""Cases, eval specs, outcomes and their rules. No input or output happens here."""
