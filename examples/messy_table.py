"""A messy table with a rare class and a leak, through the command.

The file has a title line, semicolons, decimal commas and -999 for an unknown income. One loan in twelve
defaults, and "Sent to collection" is filled in only afterwards: it would be a perfect, useless predictor.
"""

from pathlib import Path

import numpy as np
import polars as pl

from featpick.cli import main as featpick

rng = np.random.default_rng(0)
n = 1200
debt_ratio, late_payments = rng.uniform(0, 1, n).round(2), rng.poisson(1, n)
defaulted = 4 * debt_ratio + late_payments + rng.logistic(scale=0.6, size=n) > 5.8
loans = pl.DataFrame(
    {
        "Loan ID": [f"L{number:05}" for number in rng.permutation(n)],
        "Debt ratio": debt_ratio,
        "Late payments": late_payments,
        "Income": np.where(rng.random(n) < 0.1, -999, rng.normal(4000, 800, n).round(1)),
        "Region": rng.choice(["North", "north ", "South", "East"], n),
        "Currency": ["EUR"] * n,
        "Sent to collection": np.where(defaulted, rng.choice(["letter", "agency"], n), ""),
        "Defaulted": np.where(defaulted, "yes", "no"),
    }
)
export = "Loans, first quarter\n" + loans.write_csv(separator=";", decimal_comma=True)
Path("loans.csv").write_text(export, encoding="utf-8")
loans.drop("Sent to collection", "Defaulted").head(50).write_csv("applications.csv")

# In a shell: featpick select loans.csv --target Defaulted ...
featpick(["select", "loans.csv", "--target", "Defaulted", "--report", "loans.html", "--save", "choice.json"])
featpick(["apply", "choice.json", "applications.csv", "--out", "applications_small.csv"])
