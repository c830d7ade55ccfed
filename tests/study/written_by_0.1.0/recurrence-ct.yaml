format: 1
title: Early recurrence of hepatocellular carcinoma, from the tissue around the tumour on CT
simulated: false
seed: 0
cohort:
  sheet: cohort.csv
  clinical_sheet: null
  patient: null
  case: null
  centre: null
  subgroups: []
  columns: []
  exclude: {}
  limits: {}
  absent_columns: skip
outcome:
  column: recurrence
  positive: []
  time: months
  horizon: 24.0
  analysis: binary
split:
  column: null
  train: train
  test_share: 0.3
  date: null
  test_from: null
  external: []
  calibration: null
validation: {folds: 5, repeats: 1, inner_folds: 5, pool: none, bootstrap: 0, permutations: 0, interval_samples: 2000}
images:
  unenhanced:
    image: unenhanced_image
    mask: unenhanced_mask
    label: null
    label_column: null
    lesion: all
    series: null
    series_column: null
    pixel_size_column: null
    organ: liver_mask
    organ_label: null
    leave_out: [vessel_mask, other_lesions_mask]
    second_mask: unenhanced_second_mask
    shares_grid: false
    register_to: null
    elastography: null
  arterial:
    image: arterial_image
    mask: arterial_mask
    label: null
    label_column: null
    lesion: all
    series: null
    series_column: null
    pixel_size_column: null
    organ: liver_mask
    organ_label: null
    leave_out: [vessel_mask, other_lesions_mask]
    second_mask: arterial_second_mask
    shares_grid: false
    register_to: null
    elastography: null
  portal:
    image: portal_image
    mask: portal_mask
    label: null
    label_column: null
    lesion: all
    series: null
    series_column: null
    pixel_size_column: null
    organ: liver_mask
    organ_label: null
    leave_out: [vessel_mask, other_lesions_mask]
    second_mask: portal_second_mask
    shares_grid: false
    register_to: null
    elastography: null
followup: null
regions:
  tumour: {grow_mm: null, shell_mm: null, largest_slice: true, patch_px: null, trim_to_organ: false}
  grown: {grow_mm: 20.0, shell_mm: null, largest_slice: true, patch_px: null, trim_to_organ: false}
features:
  bin_width: 5.0
  bin_count: null
  bin_start: null
  in_plane: false
  slice_axis: 0
  slice_pictures: false
  distances: [1]
  symmetric_glcm: true
  weighting: null
  dependence_tolerance: 0
  intensity_shift: 0.0
  offsets: [1, 2, 3, 4, 5, 6, 7, 8, 9]
  quantiles: null
  convention: pyradiomics
  filters:
  - tag: null
    families: null
    override: {}
    filter: original
  - tag: null
    families: null
    override:
      offsets: [1]
    filter: wavelet
    wavelet: coif1
    levels: 1
    start_level: 0
    boundary: mirror
    rotations: null
  - tag: null
    families: null
    override:
      offsets: [1]
    filter: gradient
    per_mm: true
  families:
    directional: [Quantile, Mean, StandardDeviation, Skewness, Kurtosis, Minimum, Maximum, Entropy, Uniformity, 
        JointEnergy, JointEntropy, Contrast, Correlation, Idm, ClusterShade, ClusterProminence, ShortRunEmphasis, 
        LongRunEmphasis, GrayLevelNonUniformity, RunLengthNonUniformity]
  normalise: null
  resample_mm: null
  interpolator: bspline
  round_resampled: null
  pad_voxels: 5
  crop_first: false
  resegment: null
  minimum_dimensions: 2
  minimum_voxels: 3
  label: null
  label_channel: null
  aggregations: null
  ivh_bin_width: null
  ivh_bin_count: null
  maps: {radius: 1, masked: true, fill: 0.0}
clinical:
  age:
    column: null
    label: Age
    unit: years
    kind: null
    levels: []
    reference: null
    coding: {}
    cuts: []
    at_cut: below
    log: false
    modelled: false
    score: null
    using: {}
  sex:
    column: null
    label: Sex
    unit: null
    kind: null
    levels: []
    reference: null
    coding: {}
    cuts: []
    at_cut: below
    log: false
    modelled: false
    score: null
    using: {}
  afp:
    column: null
    label: AFP
    unit: ng/mL
    kind: null
    levels: []
    reference: null
    coding: {}
    cuts: [400.0]
    at_cut: below
    log: false
    modelled: false
    score: null
    using: {}
  tumour_size_cm:
    column: null
    label: Tumour size
    unit: cm
    kind: null
    levels: []
    reference: null
    coding: {}
    cuts: []
    at_cut: below
    log: false
    modelled: false
    score: null
    using: {}
  multiple:
    column: null
    label: Two or more nodules
    unit: null
    kind: null
    levels: []
    reference: null
    coding: {}
    cuts: []
    at_cut: below
    log: false
    modelled: false
    score: null
    using: {}
  treatment:
    column: null
    label: Treatment
    unit: null
    kind: null
    levels: []
    reference: null
    coding: {}
    cuts: []
    at_cut: below
    log: false
    modelled: false
    score: null
    using: {}
  peritumoral_enhancement:
    column: null
    label: Peritumoral enhancement
    unit: null
    kind: null
    levels: []
    reference: null
    coding: {}
    cuts: []
    at_cut: below
    log: false
    modelled: true
    score: null
    using: {}
selection:
  missing: neighbours
  neighbours: 5
  harmonise: none
  reference_centre: null
  steps:
  - {step: agreement, icc: 0.6, form: '2,1', shift_p: 0.05, patients: 50}
  - {step: univariable, test: mann-whitney, p: 0.05, correction: none, at_most: null}
models:
  grown:
    features: ['*_grown_*']
    selection: null
    classifier: [lasso]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  tumour:
    features: ['*_tumour_*']
    selection: null
    classifier: [lasso]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  sign:
    features: []
    selection: null
    classifier: []
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: peritumoral_enhancement
  size:
    features: []
    selection: null
    classifier: []
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: size
comparisons:
- [grown, tumour]
- [grown, sign]
- [tumour, sign]
- [grown, size]
slurm: null
