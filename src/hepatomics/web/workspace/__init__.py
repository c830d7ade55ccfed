"""A folder of studies, and what the browser app does with it."""
