"""The public objects that stand on the steps below them."""
