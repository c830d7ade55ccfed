format: 1
title: Radiomics study
simulated: false
seed: 0
cohort:
  sheet: cohort.csv
  clinical_sheet: null
  patient: null
  case: null
  centre: null
  subgroups: []
  columns: [f*]
  exclude: {}
  limits: {}
  absent_columns: refuse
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
validation: {folds: 5, repeats: 1, inner_folds: 5, pool: none, bootstrap: 0, permutations: 0, interval_samples: 2000}
images: {}
followup: null
regions:
  tumour: {grow_mm: null, shell_mm: null, largest_slice: false, patch_px: null, trim_to_organ: false}
features:
  bin_width: null
  bin_count: 32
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
  - tag: null
    families: null
    override: {}
    filter: wavelet
    wavelet: coif1
    levels: 1
    start_level: 0
    boundary: mirror
    rotations: null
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
  age:
    column: null
    label: null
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
  stage:
    column: null
    label: null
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
  missing: median
  neighbours: 5
  harmonise: none
  reference_centre: null
  steps: []
models:
  radiomics:
    features: ['*']
    selection: null
    classifier: []
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  clinical:
    features: []
    selection: null
    classifier: []
    trees: 300
    score: []
    variables: all
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  combined:
    features: []
    selection: null
    classifier: []
    trees: 300
    score: [radiomics]
    variables: []
    variables_of: clinical
    screen_p: null
    stepwise: none
    comparator: null
comparisons:
- [radiomics, clinical]
- [combined, clinical]
- [combined, radiomics]
slurm: null
