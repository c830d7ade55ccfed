format: 1
title: Liver failure after resection, from shear-wave elastography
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
  column: phlf_grade
  positive: [B, C]
  time: null
  horizon: null
  analysis: binary
split:
  column: null
  train: train
  test_share: 0.25
  date: date
  test_from: null
  external: []
  calibration: null
validation: {folds: 5, repeats: 1, inner_folds: 5, pool: median, bootstrap: 200, permutations: 0, interval_samples: 2000}
images:
  swe:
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
    elastography:
      max_kpa: max_kpa
      min_speed: null
      max_speed: null
      conversion: hue
      side_px: 128
      max_frames: 10
      layout: {colour_bar: null, stiff_end: null, box: null, box_shape: null, b_mode: null, opacity: null}
      quality: {min_fill: 0.75, max_iqr_to_median: 0.3, min_frames: 3}
followup: null
regions:
  patch32: {grow_mm: null, shell_mm: null, largest_slice: false, patch_px: 32, trim_to_organ: false}
  patch64: {grow_mm: null, shell_mm: null, largest_slice: false, patch_px: 64, trim_to_organ: false}
  patch96: {grow_mm: null, shell_mm: null, largest_slice: false, patch_px: 96, trim_to_organ: false}
  patch128: {grow_mm: null, shell_mm: null, largest_slice: false, patch_px: null, trim_to_organ: false}
features:
  bin_width: 0.25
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
  families:
    firstorder: []
    glcm: []
    glrlm: []
    glszm: []
    gldm: []
    ngtdm: []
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
    modelled: true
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
    modelled: true
    score: null
    using: {}
  bilirubin:
    column: null
    label: Total bilirubin
    unit: µmol/L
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
  albumin:
    column: null
    label: Albumin
    unit: g/L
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
  creatinine:
    column: null
    label: Creatinine
    unit: µmol/L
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
  alt:
    column: null
    label: ALT
    unit: U/L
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
  ast:
    column: null
    label: AST
    unit: U/L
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
  ggt:
    column: null
    label: GGT
    unit: U/L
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
  inr:
    column: null
    label: INR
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
  cirrhosis:
    column: null
    label: Cirrhosis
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
  ascites:
    column: null
    label: Ascites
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
  tumour_size:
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
    modelled: true
    score: null
    using: {}
  platelets:
    column: null
    label: Platelets
    unit: 10^9/L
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
  spleen:
    column: null
    label: Spleen length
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
  total_volume:
    column: null
    label: Total liver volume
    unit: mL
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
  resected_volume:
    column: null
    label: Resected liver volume
    unit: mL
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
  remnant_ratio:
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
    score: remnant_ratio
    using: {}
  csph:
    column: null
    label: CSPH
    unit: null
    kind: null
    levels: []
    reference: null
    coding: {}
    cuts: []
    at_cut: below
    log: false
    modelled: true
    score: csph
    using: {}
  child_pugh:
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
    score: child_pugh
    using: {}
  child_pugh_class:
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
    modelled: false
    score: child_pugh_class
    using: {}
  albi:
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
    score: albi
    using: {}
  albi_grade:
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
    modelled: false
    score: albi_grade
    using: {}
  meld:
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
    score: meld
    using: {}
selection:
  missing: median
  neighbours: 5
  harmonise: none
  reference_centre: null
  steps:
  - {step: correlation, above: 0.9, method: spearman}
  - {step: elimination, by: forest, at_most: 20, folds: 10}
models:
  radiomics:
    features: ['*']
    selection: null
    classifier: [forest]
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
    screen_p: 0.05
    stepwise: both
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
  MELD:
    features: []
    selection: null
    classifier: []
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: meld
  ALBI:
    features: []
    selection: null
    classifier: []
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: albi
  Child-Pugh:
    features: []
    selection: null
    classifier: []
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: child_pugh
comparisons:
- [combined, clinical]
- [combined, radiomics]
- [combined, MELD]
- [combined, ALBI]
- [combined, Child-Pugh]
slurm: null
