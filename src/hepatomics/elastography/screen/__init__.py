"""Finding the parts of a shear-wave screen, and reading its colours."""
