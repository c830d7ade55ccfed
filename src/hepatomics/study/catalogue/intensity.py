"""The families that look at intensities and ignore their arrangement."""

from hepatomics.study.catalogue.entries import Family, rows

FIRST_ORDER = Family(
    "First order",
    "x runs over the N intensities of the region, with mean μ and population variance σ². Pq is the q-th percentile, "
    "linearly interpolated. c is `voxelArrayShift`, and p(i) the share of voxels at grey level i. A flat region has "
    "skewness and kurtosis 0.",
    rows("""
Mean; stat_mean; Q4LE; Mean; μ = Σ x / N
Variance; stat_var; ECT3; Variance; σ² = Σ (x − μ)² / N
Skewness; stat_skew; KE2A; Skewness; Σ (x − μ)³ / (N σ³)
; stat_kurt; IPH6; Excess kurtosis; Σ (x − μ)⁴ / (N σ⁴) − 3
Kurtosis; ; ; Kurtosis; Σ (x − μ)⁴ / (N σ⁴)
StandardDeviation*; ; ; Standard deviation; σ
MeanAbsoluteDeviation; stat_mad; 4FUA; Mean absolute deviation; Σ |x − μ| / N
; stat_cov; 7TET; Coefficient of variation; σ / μ
Energy; stat_energy; N8CA; Energy; Σ (x + c)²
TotalEnergy; ; ; Total energy; voxel volume × Σ (x + c)²
RootMeanSquared; stat_rms; 5ZWQ; Root mean square; √(Σ (x + c)² / N)
Median; stat_median; Y12H; Median; P50
Minimum; stat_min; 1GSF; Minimum; P0
10Percentile; stat_p10; QG58; 10th percentile; P10
90Percentile; stat_p90; 8DWT; 90th percentile; P90
Maximum; stat_max; 84IY; Maximum; P100
InterquartileRange; stat_iqr; SALO; Interquartile range; P75 − P25
Range; stat_range; 2OJQ; Range; P100 − P0
RobustMeanAbsoluteDeviation; stat_rmad; 1128; Robust mean absolute deviation; that of the x from P10 to P90
; stat_medad; N72L; Median absolute deviation; Σ |x − P50| / N
; stat_qcod; 9S40; Quartile coefficient of dispersion; (P75 − P25) / (P75 + P25)
Entropy; ; TLU2; Entropy; −Σ p(i) log₂ p(i)
Uniformity; ; BJ5W; Uniformity; Σ p(i)²
"""),
)

HISTOGRAM = Family(
    "Intensity histogram",
    "The first-order statistics of the grey levels i. n(i) counts the voxels at a level and p(i) = n(i) / N. The "
    "gradient n′ is the central difference of n, one-sided at the first and last level.",
    rows("""
; ih_mean; X6K6; Mean; μ = Σ i p(i)
; ih_var; CH89; Variance; σ² = Σ (i − μ)² p(i)
; ih_skew; 88K1; Skewness; Σ (i − μ)³ p(i) / σ³
; ih_kurt; C3I7; Excess kurtosis; Σ (i − μ)⁴ p(i) / σ⁴ − 3
; ih_median; WIFQ; Median; P50
; ih_min; 1PR8; Minimum; P0
; ih_p10; GPMT; 10th percentile; P10
; ih_p90; OZ0C; 90th percentile; P90
; ih_max; 3NCY; Maximum; P100
; ih_iqr; WR0O; Interquartile range; P75 − P25
; ih_range; 5Z3W; Range; P100 − P0
; ih_mad; D2ZX; Mean absolute deviation; Σ |i − μ| p(i)
; ih_rmad; WRZB; Robust mean absolute deviation; that of the i from P10 to P90
; ih_medad; 4RNL; Median absolute deviation; Σ |i − P50| p(i)
; ih_cov; CWYJ; Coefficient of variation; σ / μ
; ih_qcod; SLWD; Quartile coefficient of dispersion; (P75 − P25) / (P75 + P25)
; ih_entropy; TLU2; Entropy; −Σ p(i) log₂ p(i)
; ih_uniformity; BJ5W; Uniformity; Σ p(i)²
; ih_mode; AMMC; Mode; the commonest level, and of several the one nearest μ
; ih_max_grad; 12CE; Maximum gradient; max n′(i)
; ih_max_grad_g; 8E6O; Level of the maximum gradient; argmax n′(i)
; ih_min_grad; VQB3; Minimum gradient; min n′(i)
; ih_min_grad_g; RHQZ; Level of the minimum gradient; argmin n′(i)
"""),
)

VOLUME_HISTOGRAM = Family(
    "Intensity-volume histogram",
    "ν(i) is the share of voxels with intensity i or more, and γ(i) the place of i in the intensity range, from 0 "
    "to 1. The family has its own discretisation; without one, intensities go in steps of 1.",
    rows("""
; ivh_v10; BC2M; Volume fraction at 10% intensity; V10 = the largest ν with γ ≥ 0.1
; ivh_v90; BC2M; Volume fraction at 90% intensity; V90 = the largest ν with γ ≥ 0.9
; ivh_i10; GBPN; Intensity at 10% volume; I10 = the least i with ν ≤ 0.1
; ivh_i90; GBPN; Intensity at 90% volume; I90 = the least i with ν ≤ 0.9
; ivh_diff_v10_v90; DDTU; Volume fraction difference; V10 − V90
; ivh_diff_i10_i90; CNV2; Intensity difference; I10 − I90
; ivh_auc; 9CMM; Area under the curve; ∫ ν dγ, by trapezoids
"""),
)

LOCAL_INTENSITY = Family(
    "Local intensity",
    "m(v) is the mean intensity in a sphere of 1 cm³ around voxel v, inside the region or not.",
    rows("""
; loc_peak_loc; VJGA; Local intensity peak; the largest m(v) among the region's brightest voxels
; loc_peak_glob; 0F91; Global intensity peak; the largest m(v) in the region
"""),
)
