"""From a study and its sheet to cases, exclusions, sets and a dataset: once, for `check`, `run` and the app alike."""
