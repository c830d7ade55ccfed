"""The demo without a recipe: one CT phase, with the signal in the tumour's texture."""

from functools import partial

from hepatomics.commands.demo import Demo
from hepatomics.phantoms.cohort import CohortDesign, SimulatedPhase, simulate_patient
from hepatomics.phantoms.values import AGE, Number

STUDY = """\
# Does the tumour's texture predict the outcome better than its size, age and AFP? The patients are simulated.
title: Tumour texture on simulated CT
simulated: true
cohort: cohort.csv
outcome: outcome
images:
  portal: {image: image, mask: mask, organ: liver_mask}
clinical:
  age: {label: Age, unit: years}
  afp: {label: AFP, unit: ng/mL, log: true}
"""
DESIGN = CohortDesign(
    {"": SimulatedPhase(tumour_signal=1.8)}, clinical={"age": AGE, "afp": Number(40, 1.8, 0.7, log=True, digits=1)}
)
DEMO = Demo(STUDY, 120, partial(simulate_patient, DESIGN))
