"""A fitted model as plain data: how it scores, how it explains itself, and its file."""

from hepatomics.model.file import load_model, save_model
from hepatomics.model.model import Explanation, Formula, Model
from hepatomics.model.predictor import Term
from hepatomics.model.table import CENTRE, REGION_SIZE, InputTable

__all__ = ["CENTRE", "REGION_SIZE", "Explanation", "Formula", "InputTable", "Model", "Term", "load_model", "save_model"]
