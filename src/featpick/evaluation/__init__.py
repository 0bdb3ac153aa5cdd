"""How well a set of columns predicts: splits, metrics and models. This layer knows no selector."""
