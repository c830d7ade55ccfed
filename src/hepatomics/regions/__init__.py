"""Regions derived from a mask: margins, rim and core, the largest cross-section, patches and perturbed copies."""
