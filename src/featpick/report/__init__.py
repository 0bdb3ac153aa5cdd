"""Results as terminal text, web pages, notebook views and charts. Nothing here chooses or scores."""
