"""The sentences, tones and marks that the window, the command line and reports share."""
