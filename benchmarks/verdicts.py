"""How often the report's claims are wrong, on simulated cohorts with a known truth, under default settings.

python benchmarks/verdicts.py [--cohorts 200] [WORDS ...]    # only the situations whose names hold one of the words

A limit is missed when the 95% interval of the measured figure lies wholly beyond it.
"""

import argparse
import sys
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from multiprocessing import Pool

import levels
import numpy as np
import situations
import truths
import verdicts_follow_up as follow_up
from harness import Table
from scipy import stats
from situations import adds, coverage, nothing_but_origin
from threadpoolctl import threadpool_limits

SEEDS, SAME_VERDICT, LARGEST_SD = 20, 18, 0.01


@dataclass(frozen=True)
class Limit:
    low: float = -np.inf
    high: float = np.inf
    of: str = "share"
    """Or the `mean` or the `median` of a figure."""

    def measure(self, values):
        """The figure and its 95% interval."""
        if self.of == "share":
            return np.mean(values), *stats.binomtest(int(np.sum(values)), len(values)).proportion_ci()
        if self.of == "median":
            ends = np.clip(stats.binom.interval(0.95, len(values), 0.5), 0, len(values) - 1).astype(int)
            return np.nanmedian(values), *np.sort(values)[ends]
        half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
        return np.mean(values), np.mean(values) - half, np.mean(values) + half

    def is_missed(self, values):
        _, low, high = self.measure(values)
        return not (low <= self.high and high >= self.low)

    def __str__(self):
        ends = [f"{end:.0%}" if self.of == "share" else f"{end:g}" for end in (self.low, self.high) if np.isfinite(end)]
        if len(ends) == 2:
            return " to ".join(ends)
        return f"{'at least' if np.isfinite(self.low) else 'at most'} {ends[0]}"


FALSE, FOUND, ALWAYS = Limit(high=0.05), Limit(low=0.7), Limit(low=1)
CHANCE, IN_A_CELL, OVER_ALL_CELLS = Limit(0.46, 0.52, "mean"), Limit(low=0.88), Limit(0.93, 0.97)


@dataclass(frozen=True)
class Situation:
    simulate: Callable[[np.random.Generator], Mapping[str, float]]
    limit: Limit = FALSE
    other_limits: tuple[tuple[str, Limit], ...] = ()

    def limit_of(self, claim):
        return dict(self.other_limits).get(claim, self.limit)


def _fifty_features(_):
    return truths.Design(200, 50)


def _with_rows(random):
    return truths.usual_design(random, features=20, rows=int(random.choice([1, 3])))


CELLS = {
    f"Intervals: {low} to {high} patients, {word} signal, {kind} features": Situation(
        coverage((low, high + 1), strength, kind == "correlated"), IN_A_CELL, (("width", Limit(high=1.8, of="mean")),)
    )
    for low, high in ((60, 100), (140, 200))
    for word, strength in (("no", 0), ("weak", 0.7), ("strong", 1.8))
    for kind in ("independent", "correlated")
}
SITUATIONS = {
    "Noise, with hidden patients": Situation(situations.hidden_patients),
    "Features echo ln AFP": Situation(adds(situations.real_afp)),
    "Features echo a curved effect": Situation(adds(truths.echo_of_a_curve)),
    "Features echo the size": Situation(adds(truths.echo_of_size)),
    "Features know the hospital": Situation(nothing_but_origin(truths.echo_of_hospital, situations.half_with_a_test)),
    "One centre has a shorter follow-up": Situation(situations.shorter_follow_up),
    "Noise": Situation(situations.pure_noise),
    "Features echo what a cut hides": Situation(adds(truths.echo_of_what_a_cut_hides)),
    "Features echo a step": Situation(adds(truths.echo_of_a_step)),
    "Features echo an interaction": Situation(adds(truths.echo_of_a_product)),
    "Features echo AFP, which has gaps": Situation(adds(truths.echo_of_afp_with_gaps)),
    "Features know the slice thickness": Situation(nothing_but_origin(truths.echo_of_slice_thickness)),
    "Features know which of 20 hospitals": Situation(nothing_but_origin(truths.echo_of_many_hospitals, _with_rows)),
    "Features know a hospital that is often blank": Situation(
        nothing_but_origin(truths.echo_of_a_hospital_with_blanks)
    ),
    "A comparator with gaps": Situation(situations.comparator_with_gaps),
    "An artefact of the training hospital": Situation(adds(truths.artefact_of_training)),
    "Noise beside 17 clinical variables": Situation(adds(truths.noise_beside_many_variables)),
    "The best of six models of noise": Situation(situations.many_models, FALSE, (("AUC", CHANCE),)),
    "Sampled designs, nothing to find": Situation(situations.sampled_falsehood),
    "The five recipes, nothing to find": Situation(situations.recipe_falsehood),
    "One feature of 50 adds": Situation(adds(truths.one_feature_adds, _fifty_features), FOUND),
    "Sampled designs, one feature adds": Situation(situations.sampled_addition, FOUND),
    "A true signal across four hospitals": Situation(situations.across_hospitals, FOUND),
    "Worse in cross-validation than a comparator": Situation(situations.worse_in_cross_validation, ALWAYS),
    "Two external sets": Situation(situations.two_external_sets, ALWAYS),
    "No external patient reaches the horizon": Situation(situations.horizon_not_reached, FALSE, (("told", ALWAYS),)),
    "Bootstrap of noise": Situation(situations.bootstrap_of_noise, CHANCE),
    "Comparators": Situation(situations.comparators, ALWAYS),
    "The default model in new patients": Situation(situations.calibration_in_new_patients, Limit(0.9, 1.15, "median")),
    "What the report says": Situation(situations.what_the_report_says, ALWAYS),
    "Follow-up: equal cumulative incidence": Situation(follow_up.equal_incidence),
    "Follow-up: constant hazard ratios": Situation(follow_up.constant_ratios),
    "Follow-up: a hazard ratio that fades": Situation(follow_up.fading_ratio, FOUND),
    "Follow-up: intervals": Situation(follow_up.intervals, Limit(low=0.93)),
    "Trained with competing events: bias": Situation(follow_up.bias, Limit(-0.03, 0.03, "mean")),
    "Trained with competing events: distance": Situation(follow_up.distance, Limit(high=0.03, of="mean")),
    "Trained with competing events: noise": Situation(follow_up.noise),
    "Trained on noise, with a prognosis": Situation(follow_up.prognosis_of_noise),
    **CELLS,
    **levels.situations(Situation, Limit),
}


def one_cohort(job):
    name, number = job
    with threadpool_limits(1):
        return SITUATIONS[name].simulate(np.random.default_rng([zlib.crc32(name.encode()), number]))


def claims_of(name, cohorts, map=map):
    claims = defaultdict(list)
    for found in map(one_cohort, [(name, number) for number in range(cohorts)]):
        for claim, value in found.items():
            claims[claim].append(value)
    return claims


def _judged(table, name, claim, limit, values):
    figure, low, high = (f"{one:.1%}" if limit.of == "share" else f"{one:.3f}" for one in limit.measure(values))
    missed = limit.is_missed(values)
    table.row(name, claim, len(values), f"{figure} ({low} to {high})", limit, "MISSED" if missed else "holds")
    return not missed


def _steady_under_seeds(table, map):
    areas, verdicts = zip(*map(situations.real_cohort_under_a_seed, range(SEEDS)), strict=True)
    spread, same = np.std(areas, ddof=1), max(verdicts.count(verdict) for verdict in verdicts)
    held = spread < LARGEST_SD, same >= SAME_VERDICT
    words = ["holds" if one else "MISSED" for one in held]
    table.row("waw-tace under other seeds", "SD of the AUC", SEEDS, f"{spread:.4f}", f"under {LARGEST_SD}", words[0])
    table.row("waw-tace under other seeds", "same verdict", SEEDS, same, f"at least {SAME_VERDICT}", words[1])
    return all(held)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--cohorts", type=int, default=200)
    asked = parser.parse_args()
    names = [name for name in (*SITUATIONS, "waw-tace") if any(word in name for word in asked.words)]
    table, held, in_cells = (
        Table("Situation", "Claim", "Cohorts", "Measured (95% CI)", "Limit", ""),
        [],
        defaultdict(list),
    )
    with Pool() as pool:
        for name in (name for name in names if name in SITUATIONS):
            for claim, values in claims_of(name, asked.cohorts, pool.imap).items():
                held.append(_judged(table, name, claim, SITUATIONS[name].limit_of(claim), values))
                if name in CELLS and claim != "width":
                    in_cells[claim] += values
        if CELLS.keys() <= set(names):
            held += [_judged(table, "Intervals: all", claim, OVER_ALL_CELLS, one) for claim, one in in_cells.items()]
        if "waw-tace" in names:
            held.append(_steady_under_seeds(table, pool.imap))
    sys.exit(0 if held and all(held) else "A limit was missed." if held else "No situation has such a name.")


if __name__ == "__main__":
    main()
