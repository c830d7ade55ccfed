"""Clinical statistics on arrays, equal to R's.

`y` is 1 for an event and 0 for none. `groups` names each row's patient, and makes intervals and tests allow for
patients with several rows. `weights` are inverse probability of censoring weights, as from `horizon_outcome`.
With follow-up times, `event` is 0 for censoring, 1 for the event and 2 for a competing event. `cox`, `kaplan_meier` and
`logrank` refuse a 2: their counterparts are `fine_gray`, `cumulative_incidence` and `gray_test`.
Rows that lack a value are left out, and what cannot be estimated is NaN.
"""

from hepatomics.stats.adjustment import adjustment_columns
from hepatomics.stats.agreement import ICC, icc, kappa, reader_shift_p
from hepatomics.stats.bootstrap import RocIntervals, bootstrap_roc
from hepatomics.stats.c_index import concordance
from hepatomics.stats.calibrate import Calibration, HosmerLemeshow, brier, calibration, hosmer_lemeshow
from hepatomics.stats.centres import ByCentre, pool_auc, pool_calibration
from hepatomics.stats.cuts import Triage, Zone, sensitivity_threshold, specificity_threshold, triage, triage_thresholds
from hepatomics.stats.estimate import Estimate, Significance
from hepatomics.stats.hazards import baseline_hazard, cox, cox_score_p, fine_gray, hazard_regression
from hepatomics.stats.incidence import CumulativeIncidence, cumulative_incidence, gray_test
from hepatomics.stats.logit import logistic
from hepatomics.stats.meta_analysis import RandomEffects, random_effects
from hepatomics.stats.nomogram import Nomogram, nomogram, round_ticks
from hepatomics.stats.optimism import Corrected, correct_optimism, out_of_bag, permutation_p
from hepatomics.stats.paired_rates import PairedRates, mcnemar
from hepatomics.stats.proportionality import Proportionality, proportional_hazards
from hepatomics.stats.ranks import spearman
from hepatomics.stats.recalibration import Recalibration, recalibrate, recalibrate_hazards
from hepatomics.stats.reclassification import Reclassification, nri_idi
from hepatomics.stats.regression import Regression
from hepatomics.stats.roc import auc, delong, delong_paired, delong_unpaired, roc_curve, youden_threshold
from hepatomics.stats.sample_size import Riley, auc_interval_width, max_r2, patients_for_auc, riley
from hepatomics.stats.skew import log_floor
from hepatomics.stats.step import Stepwise, stepwise
from hepatomics.stats.stratified import auc_within, concordance_within, ranks_within
from hepatomics.stats.subgroups import compare_subgroup_aucs, compare_subgroup_calibration
from hepatomics.stats.survival import KaplanMeier, LogRank, horizon_outcome, kaplan_meier, logrank
from hepatomics.stats.tables import chi_square, compare_counts, compare_numbers, fisher_p, kruskal, shapiro
from hepatomics.stats.threshold import Classification, at_threshold, compare_predictive_values, net_benefit
from hepatomics.stats.univariable import adjust_p, two_samples, univariable_p

__all__ = [
    "ICC",
    "ByCentre",
    "Calibration",
    "Classification",
    "Corrected",
    "CumulativeIncidence",
    "Estimate",
    "HosmerLemeshow",
    "KaplanMeier",
    "LogRank",
    "Nomogram",
    "PairedRates",
    "Proportionality",
    "RandomEffects",
    "Recalibration",
    "Reclassification",
    "Regression",
    "Riley",
    "RocIntervals",
    "Significance",
    "Stepwise",
    "Triage",
    "Zone",
    "adjust_p",
    "adjustment_columns",
    "at_threshold",
    "auc",
    "auc_interval_width",
    "auc_within",
    "baseline_hazard",
    "bootstrap_roc",
    "brier",
    "calibration",
    "chi_square",
    "compare_counts",
    "compare_numbers",
    "compare_predictive_values",
    "compare_subgroup_aucs",
    "compare_subgroup_calibration",
    "concordance",
    "concordance_within",
    "correct_optimism",
    "cox",
    "cox_score_p",
    "cumulative_incidence",
    "delong",
    "delong_paired",
    "delong_unpaired",
    "fine_gray",
    "fisher_p",
    "gray_test",
    "hazard_regression",
    "horizon_outcome",
    "hosmer_lemeshow",
    "icc",
    "kaplan_meier",
    "kappa",
    "kruskal",
    "log_floor",
    "logistic",
    "logrank",
    "max_r2",
    "mcnemar",
    "net_benefit",
    "nomogram",
    "nri_idi",
    "out_of_bag",
    "patients_for_auc",
    "permutation_p",
    "pool_auc",
    "pool_calibration",
    "proportional_hazards",
    "random_effects",
    "ranks_within",
    "reader_shift_p",
    "recalibrate",
    "recalibrate_hazards",
    "riley",
    "roc_curve",
    "round_ticks",
    "sensitivity_threshold",
    "shapiro",
    "spearman",
    "specificity_threshold",
    "stepwise",
    "triage",
    "triage_thresholds",
    "two_samples",
    "univariable_p",
    "youden_threshold",
]
