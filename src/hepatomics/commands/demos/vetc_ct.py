"""Two centres, with signal in the tumour, in its margin, and in necrosis and size."""

from functools import partial

from hepatomics.commands.demo import Demo
from hepatomics.phantoms.cohort import CohortDesign, SimulatedPhase, simulate_patient
from hepatomics.phantoms.values import AGE, SEX, Category, Number, flag

STUDY = """\
# The patients are simulated. `hepatomics init vetc-ct` writes the whole recipe, with comments.
recipe: vetc-ct
title: VETC from portal venous CT, on simulated patients
simulated: true
images:
  portal: {leave_out: [vessel_mask]}
features: {bin_width: 10}     # The recipe's 25 would give these small, even tumours too few grey levels.
validation: {bootstrap: 20, repeats: 2}  # The recipe takes 1,000 and 10, which is slow for a demo.
"""
DESIGN = CohortDesign(
    {"": SimulatedPhase(tumour_signal=1.3, margin_signal=1.5)},
    outcome="vetc",
    event_share=0.5,
    size_signal=0.7,
    clinical={
        "age": AGE,
        "sex": SEX,
        "hepatitis": flag(0.85),
        "cirrhosis": flag(0.8),
        "alt": Number(32, 0.6, log=True),
        "ast": Number(37, 0.5, log=True),
        "ggt": Number(60, 0.9, log=True),
        "afp": Number(50, 2.0, 0.3, log=True, digits=1),
        "multiple": flag(0.25),
        "single_lobe": flag(0.75),
        "haemorrhage": flag(0.15),
        "necrosis": flag(0.45, 1.1),
        "arterial_enhancement": flag(0.8),
        "capsule": flag(0.5),
        "washout": flag(0.75),
        "irregular_margin": flag(0.5, 0.3),
    },
    centres=Category({"Centre A": 0.78, "Centre B": 0.22}),
    second_reader_every=3,
    with_vessels=True,
)
DEMO = Demo(STUDY, 150, partial(simulate_patient, DESIGN))
