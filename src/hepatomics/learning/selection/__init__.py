"""Choosing features and clinical variables on one set of training rows."""
