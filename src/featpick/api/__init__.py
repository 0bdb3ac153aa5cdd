"""What users call: thin layers over the same steps."""
