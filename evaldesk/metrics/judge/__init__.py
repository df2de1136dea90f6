"""The judge: how a model is asked about a case, and how its reply is checked, repaired and cached."""
