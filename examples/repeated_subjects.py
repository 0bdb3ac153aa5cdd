"""Wide data with repeated subjects: 600 genes, and three samples from each of 60 patients.

A patient's samples resemble each other, so a model can recognise the patient instead of the disease.
``groups=`` keeps each patient on one side of every split, and the score then holds for new patients.
"""

import numpy as np
import polars as pl

import featpick

rng = np.random.default_rng(0)
patient = np.repeat(np.arange(60), 3)
ill = patient % 2 == 1
genes = rng.normal(size=(60, 600))[patient] + 0.3 * rng.normal(size=(180, 600))
genes[ill, :3] += 2  # Only the first three genes bear on the disease.

table = pl.DataFrame(genes, schema=[f"gene_{j}" for j in range(600)]).with_columns(
    patient=patient, diagnosis=np.where(ill, "ill", "well")
)

result = featpick.select(table, "diagnosis", groups="patient", k=3, model="linear")
print(result)
result.to_html("repeated_subjects.html")
