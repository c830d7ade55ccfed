"""Valid studies drawn at random, and the simulated sheets that they run on."""

import numpy as np
from support.cohorts import ball, save, tiny_rows
from support.commands import write_rows

CLASSIFIERS = ["blend", "logistic", "lasso", "elastic net", "ridge", "svm", "tree", "forest"]
VARIABLES = {
    "age": [{}, {"cuts": 60}, {"cuts": [55, 65], "at_cut": "above"}, {"modelled": False}, {"at_cut": "above"}],
    "afp": [{}, {"log": True}, {"cuts": 20, "unit": "ng/mL"}],
    "sex": [{}, {"coding": {"1": "male", "2": "female"}}, {"kind": "categorical"}],
    "stage": [{}, {"levels": ["C", "B", "A"]}, {"reference": "B"}],
    "albi": [
        {"score": score, "using": {"bilirubin": {"unit": "mg/dL"}, "albumin": {"unit": "g/L"}}}
        for score in ("albi", "albi_grade")
    ],
}
SPLITS = [
    {},
    {},
    {"test_share": 0.25},
    {"column": "set", "train": "early"},
    {"date": "day", "test_share": 0.25},
    {"date": "day", "test_from": "2021-07-01"},
    {"external": ["C"]},
    {"external": "all but the largest"},
]


class Dice:
    def __init__(self, *seed):
        self.random = np.random.default_rng(seed)

    def chance(self, probability):
        return bool(self.random.random() < probability)

    def one_of(self, *options):
        return options[self.random.integers(len(options))]

    def some_of(self, options, probability=0.5):
        return [option for option in options if self.chance(probability)]

    def some_keys(self, probability=0.3, **choices):
        return {key: self.one_of(*choices[key]) for key in self.some_of(choices, probability)}

    def shuffled(self, options):
        return [options[place] for place in self.random.permutation(len(options))]


def _patient_columns(random, number, risk):
    event = random.random() < 1 / (1 + np.exp(-risk))
    recurrence, leaving = random.exponential(24 * np.exp(-risk / 2)), random.uniform(15, 90)
    return {
        "patient": f"P{number:03d}",
        "outcome": int(event),
        "recurred": int(recurrence <= leaving),
        "months": int(np.ceil(min(recurrence, leaving))),
        "hospital": "AABAC"[number % 5],
        "set": "late" if number % 4 == 3 else "early",
        "day": str(np.datetime64("2019-01-01") + random.integers(1200)),
        "age": 5 * round(random.normal(12 + risk / 3, 1.5)),
        "afp": int(np.ceil(np.exp(random.normal(3 + risk / 4, 1.5)))) if number % 11 else "",
        "sex": int(random.integers(1, 3)),
        "stage": "ABC"[int(np.digitize(risk + 2 * random.normal(), [-1, 1]))],
        "bilirubin": round(random.uniform(0.4, 3), 2),
        "albumin": round(random.uniform(26, 48), 1),
    }


def table_sheet(path, seed, rows_each=1, patients=64):
    """The features have a signal, gaps, skewed twins and a rare finding, so that every step has work to do."""
    random, rows = np.random.default_rng(seed), []
    for number in range(patients):
        causes = random.normal(size=4)
        own = _patient_columns(random, number, causes @ [1.6, -1.2, 0.8, 0.5])
        for lesion in range(random.integers(1, rows_each + 1)):
            near = np.tile(causes, 3) + random.normal(size=12) * np.repeat([0.2, 0.5, 0.9], 4)
            values = [*near, *np.exp(2 * near[:2]), *random.normal(size=3), float(causes[0] > 0.8)]
            cells = [round(value, 4) if random.random() > 0.04 else "" for value in values]
            rows.append({**own, "lesion": lesion + 1, **{f"f{place}": cell for place, cell in enumerate(cells)}})
    return write_rows(path, rows)


def image_sheet(path, seed, patients=30):
    folder, random = path.with_suffix(""), np.random.default_rng(seed)
    save(ball(7.5), folder / "liver.nrrd")
    save(np.roll(ball(4), 8, axis=2), folder / "vessel.nrrd")
    rows = []
    for number, tiny in enumerate(tiny_rows(folder, patients, seed)):
        save(ball(random.uniform(5, 10)), folder / "second" / f"{number}.nrrd")
        files = {"image": tiny["image"], "mask": tiny["mask"], "second": f"second/{number}.nrrd"}
        files |= {"liver": "liver.nrrd", "vessel": "vessel.nrrd"}
        own = _patient_columns(random, number, 6 * tiny["outcome"] - 3)
        rows.append(own | {column: f"{folder.name}/{file}" for column, file in files.items()})
    return write_rows(path, rows)


def draw_study(dice, images=False):
    """Without its sheet. It may well have settings that cannot act."""
    split = dice.one_of(*SPLITS)
    has_centres = "external" in split or dice.chance(0.4)
    may_harmonise = has_centres and "external" not in split and not images
    clinical = {name: dice.one_of(*VARIABLES[name]) for name in dice.some_of(VARIABLES)}
    timed = {"column": "recurred", "time": "months", "horizon": 20}
    study = {
        "seed": int(dice.random.integers(1000)),
        "cohort": {"centre": "hospital" if has_centres else None, **dice.some_keys(subgroups=["sex"])},
        "outcome": dice.one_of({"column": "outcome"}, timed, timed | {"analysis": "survival"}),
        "split": split,
        "validation": _validation(dice),
        "clinical": clinical,
        "selection": _selection(dice, may_harmonise, images),
        "models": _models(dice, clinical, may_harmonise, images),
    }
    if len(study["models"]) > 1 and dice.chance(0.3):
        study["comparisons"] = [dice.shuffled(list(study["models"]))[:2]]
    if images:
        return study | _imaging(dice)
    study["cohort"]["columns"] = "f*"
    return study | dice.some_keys(0.15, features=[{"bin_width": 5}], regions=[{"rim": {"shell_mm": 3}}])


def _validation(dice):
    usual = {"folds": dice.one_of(2, 3), "repeats": dice.one_of(1, 1, 2), "inner_folds": 2, "interval_samples": 100}
    usual |= dice.some_keys(pool=["median", "mean"], bootstrap=[3], permutations=[2])
    if dice.chance(0.04):
        return {"folds": "leave one patient out", "inner_folds": 2, "interval_samples": 100}
    return usual


def _selection(dice, may_harmonise, images):
    tests = ["welch", "mann-whitney", "logistic"]
    steps = [
        *([{"step": "agreement", "icc": 0.2, **dice.some_keys(patients=[8])}] if images else []),
        {"step": "variance"},
        {"step": "correlation", "above": 0.75, **dice.some_keys(method=["pearson"])},
        {"step": "univariable", "p": 0.2, **dice.some_keys(test=tests, correction=["fdr"], at_most=[9])},
        {"step": "lasso", "folds": 3, **dice.some_keys(mix=[0.5], rule=["one standard error"])},
        {"step": "elimination", "at_most": 8, "folds": 3, **dice.some_keys(0.5, by=["forest"])},
    ]
    selection = {"steps": dice.some_of(steps, 0.3), **dice.some_keys(missing=["neighbours"], neighbours=[3])}
    if may_harmonise and dice.chance(0.5):
        selection |= {"harmonise": "combat", **dice.some_keys(reference_centre=["A"])}
    return selection


def _classifier(dice):
    names = dice.shuffled(CLASSIFIERS)[: dice.one_of(0, 1, 1, 1, 2)]
    return {"classifier": names, **({"trees": 10} if "forest" in names or dice.chance(0.15) else {})}


def _models(dice, clinical, may_harmonise, images):
    """None at all stands for the default models."""
    modelled = [name for name, keys in clinical.items() if keys.get("modelled", True)]
    if dice.chance(0.15):
        return {}
    models = {}
    if not modelled or dice.chance(0.85):
        models["radiomics"] = {"features": "*", **_classifier(dice)}
        if dice.chance(0.4):
            own = _selection(dice, may_harmonise, images)
            own = {key: own[key] for key in dice.some_of(own, 0.7) if key != "reference_centre"}
            models[dice.one_of("radiomics", "other")] = {"features": "*", "selection": own, **_classifier(dice)}
    if modelled:
        choosing = dice.some_keys(screen_p=[0.3], stepwise=["backward", "forward", "both"])
        models["clinical"] = {"variables": "all", **choosing, **(_classifier(dice) if dice.chance(0.3) else {})}
        if dice.chance(0.3):
            models["alone"] = {"comparator": dice.one_of(*modelled)}
        if "radiomics" in models and dice.chance(0.5):
            scores = [name for name in ("radiomics", "other") if name in models]
            models["combined"] = dice.one_of(
                {"score": scores, "variables_of": "clinical"}, {"features": "*", "variables": modelled[:2]}
            )
    if images and dice.chance(0.5):
        models["size"] = {"comparator": "size"}
    return models


def _imaging(dice):
    source = dice.some_keys(0.4, organ=["liver"], leave_out=["vessel"], second_mask=["second"], organ_label=[1])
    region = dice.one_of({}, {"grow_mm": 3}, {"largest_slice": True}, {"trim_to_organ": True})
    families = dice.one_of(["firstorder", "shape"], ["glcm"], ["firstorder", "glrlm"])
    features = {"bin_count": 8, "families": families, **dice.some_keys(distances=[[2]], interpolator=["linear"])}
    return {"images": {"ct": source}, "regions": {"lesion": region}, "features": features}
