"""Race the methods, pool and refine their picks, choose the size, and verify the outcome."""
