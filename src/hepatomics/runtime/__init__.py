"""The means of a long job: cache, workers, interrupts, progress and the output folder. None knows of livers."""
