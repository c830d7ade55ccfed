format: 1
title: VETC in hepatocellular carcinoma, from portal venous CT
simulated: false
seed: 0
cohort:
  sheet: cohort.csv
  clinical_sheet: null
  patient: null
  case: null
  centre: centre
  subgroups: []
  columns: []
  exclude: {}
  limits: {}
  absent_columns: skip
outcome:
  column: vetc
  positive: []
  time: null
  horizon: null
  analysis: binary
split: {column: null, train: train, test_share: 0.3, date: null, test_from: null, external: all but the largest, 
    calibration: null}
validation: {folds: 5, repeats: 1, inner_folds: 5, pool: none, bootstrap: 1000, permutations: 0, interval_samples: 2000}
images:
  portal:
    image: image
    mask: mask
    label: null
    label_column: null
    lesion: largest
    series: null
    series_column: null
    pixel_size_column: null
    organ: liver_mask
    organ_label: null
    leave_out: [vessel_mask, other_lesions_mask]
    second_mask: second_mask
    shares_grid: false
    register_to: null
    elastography: null
followup: null
regions:
  tumour: {grow_mm: null, shell_mm: null, largest_slice: false, patch_px: null, trim_to_organ: false}
  shell: {grow_mm: null, shell_mm: 10.0, largest_slice: false, patch_px: null, trim_to_organ: false}
features:
  bin_width: 25.0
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
  - tag: null
    families: null
    override: {}
    filter: wavelet
    wavelet: coif1
    levels: 1
    start_level: 0
    boundary: mirror
    rotations: null
  - tag: null
    families: null
    override: {}
    filter: square
  - tag: null
    families: null
    override: {}
    filter: square_root
  - tag: null
    families: null
    override: {}
    filter: logarithm
  - tag: null
    families: null
    override: {}
    filter: exponential
  - tag: null
    families: null
    override: {}
    filter: gradient
    per_mm: true
  - tag: null
    families: null
    override: {}
    filter: lbp_2d
    radius: 1.0
    samples: 8
    method: uniform
  - tag: null
    families: null
    override: {}
    filter: lbp_3d
    levels: 2
    radius: 1.0
    subdivisions: 1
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
  hepatitis:
    column: null
    label: Hepatitis B or C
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
    modelled: true
    score: null
    using: {}
  multiple:
    column: null
    label: Two or more lesions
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
  single_lobe:
    column: null
    label: Only one lobe involved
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
  haemorrhage:
    column: null
    label: Intratumoural haemorrhage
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
  necrosis:
    column: null
    label: Intratumoural necrosis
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
  arterial_enhancement:
    column: null
    label: Arterial hyperenhancement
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
  capsule:
    column: null
    label: Well-defined capsule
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
  washout:
    column: null
    label: Washout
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
  irregular_margin:
    column: null
    label: Non-smooth margin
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
  steps:
  - {step: agreement, icc: 0.8, form: '2,1', shift_p: null, patients: 30}
  - {step: variance, same_in: 0.95}
  - {step: univariable, test: anova, p: 0.05, correction: none, at_most: null}
  - {step: lasso, mix: 1.0, folds: 10, rule: best}
  - {step: correlation, above: 0.9, method: spearman}
models:
  tumour_logistic:
    features: [tumour_*]
    selection: null
    classifier: [logistic]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  tumour_svm:
    features: [tumour_*]
    selection: null
    classifier: [svm]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  tumour_tree:
    features: [tumour_*]
    selection: null
    classifier: [tree]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  tumour_forest:
    features: [tumour_*]
    selection: null
    classifier: [forest]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  shell_logistic:
    features: [shell_*]
    selection: null
    classifier: [logistic]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  shell_svm:
    features: [shell_*]
    selection: null
    classifier: [svm]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  shell_tree:
    features: [shell_*]
    selection: null
    classifier: [tree]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  shell_forest:
    features: [shell_*]
    selection: null
    classifier: [forest]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  both_logistic:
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
  both_svm:
    features: ['*']
    selection: null
    classifier: [svm]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  both_tree:
    features: ['*']
    selection: null
    classifier: [tree]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  both_forest:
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
  rad_score:
    features: ['*']
    selection:
      missing: median
      neighbours: 5
      harmonise: none
      reference_centre: null
      steps:
      - {step: agreement, icc: 0.8, form: '2,1', shift_p: null, patients: 30}
      - {step: variance, same_in: 0.95}
      - {step: univariable, test: anova, p: 0.05, correction: none, at_most: null}
    classifier: [lasso]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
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
  clinical:
    features: []
    selection: null
    classifier: []
    trees: 300
    score: []
    variables: all
    variables_of: null
    screen_p: 0.05
    stepwise: backward
    comparator: null
  combined:
    features: []
    selection: null
    classifier: []
    trees: 300
    score: [tumour_logistic, tumour_svm, tumour_tree, tumour_forest, shell_logistic, shell_svm, shell_tree, shell_forest,
      both_logistic, both_svm, both_tree, both_forest]
    variables: []
    variables_of: clinical
    screen_p: null
    stepwise: none
    comparator: null
comparisons:
- [combined, clinical]
- [combined, size]
- [rad_score, size]
- [rad_score, clinical]
- [both_logistic, tumour_logistic]
- [both_logistic, shell_logistic]
- [shell_logistic, tumour_logistic]
slurm: null
