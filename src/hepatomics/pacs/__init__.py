"""From a PACS export and a spreadsheet to a cohort."""
