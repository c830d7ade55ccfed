format: 1
title: New hepatocellular carcinoma in cirrhosis, from arterial CT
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
  column: outcome
  positive: []
  time: null
  horizon: null
  analysis: binary
split:
  column: null
  train: train
  test_share: null
  date: null
  test_from: null
  external: []
  calibration: null
validation: {folds: leave one patient out, repeats: 1, inner_folds: 5, pool: none, bootstrap: 200, permutations: 0, 
    interval_samples: 2000}
images:
  arterial:
    image: image
    mask: mask
    label: null
    label_column: null
    lesion: all
    series: null
    series_column: null
    pixel_size_column: null
    organ: null
    organ_label: null
    leave_out: []
    second_mask: null
    shares_grid: false
    register_to: null
    elastography: null
followup:
  liver: liver
  liver_label: null
  image: followup
  series_column: null
  lesions: new_lesions
  lesion_label: null
  interval: interval_days
  treated: [treated]
  vessels: null
  interval_under_days: 300.0
  thickest_slice_mm: 3.0
  most_lesions: 3
  least_match_quality: 0.12
  controls_per_lesion: 1
  controls_without_lesion: 1
  clearance_mm: 10.0
regions:
  site: {grow_mm: null, shell_mm: null, largest_slice: false, patch_px: null, trim_to_organ: false}
features:
  bin_width: 10.0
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
  offsets: null
  quantiles: null
  convention: pyradiomics
  filters:
  - tag: null
    families: null
    override: {}
    filter: original
  families: null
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
  afp:
    column: null
    label: AFP
    unit: ng/mL
    kind: null
    levels: []
    reference: null
    coding: {}
    cuts: []
    at_cut: below
    log: true
    modelled: true
    score: null
    using: {}
selection:
  missing: median
  neighbours: 5
  harmonise: none
  reference_centre: null
  steps:
  - {step: univariable, test: logistic, p: 0.05, correction: bonferroni, at_most: 4}
models:
  radiomics:
    features: ['*']
    selection: null
    classifier: [logistic]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  radiomics + AFP:
    features: ['*']
    selection: null
    classifier: [logistic]
    trees: 300
    score: []
    variables: [afp]
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
comparisons:
- [radiomics + AFP, radiomics]
slurm: null
