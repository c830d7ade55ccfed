"""The kind of study that places its own regions: where a later scan shows new lesions, and controls."""
