from featpick.api.steps import Options, Run


def posed(X, y, groups=None, time=None, **options):
    """Return the problem and the search that these options make of a table."""
    with Run.start(Options(**options)) as run:
        return run.pose(run.prepare_for_search(X, y, groups, time))
