"""The parts that plug into the product: each is one file, and one entry here.

An entry names its part and does not import it, so a study loads only the parts that it uses.
"""

KINDS_OF_STUDY = {
    "plain": "hepatomics.assembly.kind:StudyKind",
    "followup": "hepatomics.followup.kind:FollowUpKind",
    "elastography": "hepatomics.elastography.kind:ElastographyKind",
}

# Besides the engine, whose settings are under `features`. Each name is a key of the study file.
FEATURE_SOURCES: dict[str, str] = {}
