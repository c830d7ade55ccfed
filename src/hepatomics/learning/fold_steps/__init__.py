"""Steps that are fitted in each fold before selection, and stored in the model."""
