"""Any frame, array or sparse matrix becomes a `Dataset`, which owns what the methods share."""
