"""The demo of the recipe phlf-swe."""

from hepatomics.commands.demo import Demo
from hepatomics.phantoms.screens_cohort import PATIENTS, simulate_patient

_STUDY = """\
# Does elastography add to the clinical prediction of liver failure? The patients and their screens are simulated.
recipe: phlf-swe
simulated: true
cohort: cohort.csv
# Fewer samples and trees than the recipe's keep the demo short.
validation: {bootstrap: 10}
models:
  radiomics: {trees: 100}
"""

DEMO = Demo(_STUDY, PATIENTS, simulate_patient)
