"""Two MR phases, each with a signal of its own, and signal in AFP and size."""

from functools import partial

from hepatomics.commands.demo import Demo
from hepatomics.phantoms.cohort import CohortDesign, SimulatedPhase, simulate_patient
from hepatomics.phantoms.liver import Contrast
from hepatomics.phantoms.values import AGE, SEX, Category, Number, flag

STUDY = """\
# The patients are simulated. `hepatomics init mvi-mri` writes the whole recipe, with comments.
recipe: mvi-mri
title: Microvascular invasion from gadoxetate MRI, on simulated patients
simulated: true
validation: {bootstrap: 20, repeats: 2}  # The recipe takes 1,000 and 10, which is slow for a demo.
"""
ARTERIAL = Contrast(air=0, body=150, liver=260, vessels=480, tumour=420, texture=55, noise=12)
HEPATOBILIARY = Contrast(air=0, body=150, liver=520, vessels=230, tumour=300, texture=70, noise=12)
DESIGN = CohortDesign(
    {
        "ap_": SimulatedPhase(ARTERIAL, tumour_signal=1.2, margin_signal=1.2),
        "hbp_": SimulatedPhase(HEPATOBILIARY, margin_signal=1.8),
    },
    outcome="mvi",
    size_signal=0.7,
    largest_radius_mm=24,
    clinical={
        "age": AGE,
        "sex": SEX,
        "hbv": flag(0.85),
        "cirrhosis": flag(0.7),
        "child_pugh_class": Category({"A": 0.88, "B": 0.12}),
        "platelets": Number(135, 0.4, log=True),
        "prothrombin_time": Number(85, 15),
        "albumin": Number(41, 4),
        "bilirubin": Number(16, 0.4, log=True),
        "alt": Number(34, 0.5, log=True),
        "ast": Number(32, 0.4, log=True),
        "afp": Number(90, 2.2, 1.0, log=True, digits=1),
        "differentiation": Category({"well": 0.2, "moderate": 0.6, "poor": 0.2}, 0.8),
    },
    second_reader_every=3,
    with_vessels=True,
)
DEMO = Demo(STUDY, 130, partial(simulate_patient, DESIGN))
