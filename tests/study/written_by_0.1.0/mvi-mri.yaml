format: 1
title: Microvascular invasion in hepatocellular carcinoma, from gadoxetate MRI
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
  limits:
    tumour_size_cm: {at_least: null, at_most: 5.0}
  absent_columns: skip
outcome:
  column: mvi
  positive: []
  time: null
  horizon: null
  analysis: binary
split:
  column: null
  train: train
  test_share: 0.3
  date: null
  test_from: null
  external: []
  calibration: null
validation: {folds: 5, repeats: 1, inner_folds: 5, pool: none, bootstrap: 1000, permutations: 0, interval_samples: 2000}
images:
  ap:
    image: ap_image
    mask: ap_mask
    label: null
    label_column: null
    lesion: all
    series: null
    series_column: null
    pixel_size_column: null
    organ: liver_mask
    organ_label: null
    leave_out: [vessel_mask]
    second_mask: ap_second_mask
    shares_grid: false
    register_to: null
    elastography: null
  hbp:
    image: hbp_image
    mask: hbp_mask
    label: null
    label_column: null
    lesion: all
    series: null
    series_column: null
    pixel_size_column: null
    organ: liver_mask
    organ_label: null
    leave_out: [vessel_mask]
    second_mask: hbp_second_mask
    shares_grid: false
    register_to: null
    elastography: null
followup: null
regions:
  grown: {grow_mm: 10.0, shell_mm: null, largest_slice: false, patch_px: null, trim_to_organ: false}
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
    filter: log
    sigma_mm: [1.0]
    cutoff_sigmas: 4.0
    boundary: mirror
    riesz: null
  families:
    shape: []
    firstorder: []
    glcm: [Autocorrelation, ClusterProminence, ClusterShade, ClusterTendency, Contrast, Correlation, DifferenceAverage, 
        DifferenceEntropy, DifferenceVariance, Id, Idm, Idmn, Idn, Imc1, Imc2, InverseVariance, JointAverage, 
        JointEnergy, JointEntropy, MaximumProbability, SumEntropy, SumSquares]
    glrlm: []
    glszm: []
    gldm: []
  normalise: {scale: 100.0, clip_sd: null}
  resample_mm: [1.0, 1.0, 1.0]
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
  hbv:
    column: null
    label: Hepatitis B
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
  child_pugh_class:
    column: null
    label: Child-Pugh class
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
  platelets:
    column: null
    label: Platelets
    unit: 10^9/L
    kind: null
    levels: []
    reference: null
    coding: {}
    cuts: [125.0]
    at_cut: below
    log: false
    modelled: true
    score: null
    using: {}
  prothrombin_time:
    column: null
    label: Prothrombin time
    unit: '%'
    kind: null
    levels: []
    reference: null
    coding: {}
    cuts: [65.0]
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
    cuts: [38.0]
    at_cut: below
    log: false
    modelled: true
    score: null
    using: {}
  bilirubin:
    column: null
    label: Bilirubin
    unit: µmol/L
    kind: null
    levels: []
    reference: null
    coding: {}
    cuts: [21.0]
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
    cuts: [42.0]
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
    cuts: [42.0]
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
    cuts: [400.0]
    at_cut: below
    log: false
    modelled: true
    score: null
    using: {}
  differentiation:
    column: null
    label: Differentiation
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
selection:
  missing: median
  neighbours: 5
  harmonise: none
  reference_centre: null
  steps:
  - {step: agreement, icc: 0.75, form: '2,1', shift_p: null, patients: 30}
  - {step: correlation, above: 0.9, method: spearman}
  - {step: elimination, by: logistic, at_most: 19, folds: 10}
models:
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
  ap:
    features: [ap_*]
    selection: null
    classifier: [logistic]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  hbp:
    features: [hbp_*]
    selection: null
    classifier: [logistic]
    trees: 300
    score: []
    variables: []
    variables_of: null
    screen_p: null
    stepwise: none
    comparator: null
  ap_hbp:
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
  ap_clinical:
    features: []
    selection: null
    classifier: []
    trees: 300
    score: [ap]
    variables: []
    variables_of: clinical
    screen_p: null
    stepwise: none
    comparator: null
  hbp_clinical:
    features: []
    selection: null
    classifier: []
    trees: 300
    score: [hbp]
    variables: []
    variables_of: clinical
    screen_p: null
    stepwise: none
    comparator: null
  ap_hbp_clinical:
    features: []
    selection: null
    classifier: []
    trees: 300
    score: [ap_hbp]
    variables: []
    variables_of: clinical
    screen_p: null
    stepwise: none
    comparator: null
comparisons:
- [ap_hbp_clinical, clinical]
- [ap_hbp_clinical, ap_hbp]
- [ap_clinical, clinical]
- [hbp_clinical, clinical]
- [ap_hbp, clinical]
- [ap_hbp, ap]
- [ap_hbp, hbp]
slurm: null
