"""The sets of tasks that selectors and models declare."""

ONE_TARGET = ("classification", "regression")
SEVERAL_TARGETS = ("multilabel", "multioutput")
ANY_TARGET = (*ONE_TARGET, "survival", *SEVERAL_TARGETS)
