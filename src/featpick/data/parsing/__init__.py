"""The one place where text becomes numbers or dates, for files and frames alike."""
