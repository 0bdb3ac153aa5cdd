"""Screening as the tests look at it."""

from types import SimpleNamespace

import numpy as np

from featpick.findings import NOTES, QUESTIONS
from featpick.screening import checks


def screen(data, **options):
    found = checks.screen(data, **options)
    codes = found.data.codes
    return SimpleNamespace(
        data=found.data,
        set_aside=found.set_aside,
        usable=np.delete(np.arange(data.n_columns), list(found.set_aside)),
        missing_codes={j: codes[origin] for j, origin in enumerate(data.columns) if origin in codes},
        questions=tuple(each for each in found.findings if each.kind in QUESTIONS),
        notes=tuple(each.text for each in found.findings if each.kind in NOTES),
    )
