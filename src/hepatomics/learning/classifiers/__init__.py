"""From standardised inputs to a scorer."""
