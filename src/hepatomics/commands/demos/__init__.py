"""For each recipe, the simulated cohort that shows it. A module is named as its recipe is, and holds `DEMO`."""
