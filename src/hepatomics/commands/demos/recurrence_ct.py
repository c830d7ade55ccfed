"""Three CT phases and follow-up times, with the signal in the tissue around the tumour."""

from functools import partial

from hepatomics.commands.demo import Demo
from hepatomics.phantoms.cohort import CohortDesign, SimulatedPhase, simulate_patient
from hepatomics.phantoms.liver import Contrast
from hepatomics.phantoms.values import AGE, SEX, Category, Number, flag

STUDY = """\
# The patients are simulated. `hepatomics init recurrence-ct` writes the whole recipe, with comments.
recipe: recurrence-ct
title: Early recurrence from the tissue around the tumour, on simulated patients
simulated: true
images:
  unenhanced: {leave_out: [vessel_mask]}
  arterial: {leave_out: [vessel_mask]}
  portal: {leave_out: [vessel_mask]}
"""
DESIGN = CohortDesign(
    {
        "unenhanced_": SimulatedPhase(
            Contrast(liver=55, vessels=42, tumour=42, texture=10, noise=3), margin_signal=1.0
        ),
        "arterial_": SimulatedPhase(Contrast(liver=72, vessels=90, tumour=105, texture=18), margin_signal=2.0),
        "portal_": SimulatedPhase(Contrast(), margin_signal=2.0),
    },
    outcome="recurrence",
    size_signal=0.2,
    clinical={
        "age": AGE,
        "sex": SEX,
        "afp": Number(90, 2.2, 0.3, log=True, digits=1),
        "multiple": flag(0.25),
        "treatment": Category({"resection": 0.8, "ablation": 0.2}),
        "peritumoral_enhancement": flag(0.3, 0.7),
    },
    second_reader_every=3,
    with_vessels=True,
    horizon_months=24,
)
DEMO = Demo(STUDY, 156, partial(simulate_patient, DESIGN))
