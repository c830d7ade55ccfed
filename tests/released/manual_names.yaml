# What the manual of 0.1.0 shows. Nothing may be taken from this file.

# In a call, _ is an argument that the manual passes by position alone, and those after * it passes by keyword alone.
python:
  hepatomics:
    - InputError
    - extract(image, mask, params, label, *, organ, grow_mm, shell_mm)
    - extract_sheet(sheet, params, *, jobs)
    - feature_maps(image, mask, params)
    - check(study, *, jobs)
    - run(study, out, *, jobs, cluster, cache, split)
    - demo(out, recipe)
    - predict(model, sheet, *, explain, jobs)
    - evaluate(sheet, outcome, scores, out)
    - load_model(path)
  hepatomics.analysis.results:
    - Results.load(path)
  hepatomics.clinical:
    - albi(_, _, *, bilirubin_unit, albumin_unit)
    - albi_grade
    - apri
    - child_pugh
    - child_pugh_class
    - csph
    - fib4
    - meld
    - meld_3
    - meld_na
    - meld_unos
    - remnant_ratio
  hepatomics.cohort:
    - read_cohort(_, *, clinical_sheet)
    - Cohort.paths(self, _)
    - Cohort.numbers(self, _)
  hepatomics.elastography:
    - Scale.up_to(_)
    - decode(_, _)
    - Elastogram.on_screen(self)
  hepatomics.learning:
    - Dataset(_, _, *, patients, cases, outcome)
    - train(_, _)
    - BlendClassifier.fit(self, _, _, *, groups)
    - LogisticClassifier.fit(self, _, _, *, groups)
    - LassoClassifier.fit(self, _, _, *, groups)
    - ElasticNetClassifier.fit(self, _, _, *, groups)
    - RidgeClassifier.fit(self, _, _, *, groups)
    - SVMClassifier.fit(self, _, _, *, groups)
    - TreeClassifier.fit(self, _, _, *, groups)
    - ForestClassifier.fit(self, _, _, *, groups)
    - CoxModel.fit(self, _, y)
    - VarianceSelector(*, same_in)
    - CorrelationSelector(*, above, method)
    - UnivariableSelector(*, test, p, correction, at_most)
    - LassoSelector(*, mix, folds, rule)
    - EliminationSelector(*, by, at_most, folds)
    - AgreementSelector.fit(self, X, *, second)
    - Standardiser
    - ComBat.calibrate
  hepatomics.model:
    - save_model(_, _)
    - Model.predict(self, _)
    - Model.explain(self, _)
    - Model.formula
  hepatomics.readers:
    - read_image(_, *, series)
    - read_region(_, _, *, label)
    - read_screens(_)
  hepatomics.report:
    - write_report(_, _, _, *, sections)
    - write_page(_, path)
    - Document(title, sections)
    - Section(title, blocks)
    - Paragraph(text, lead)
    - Bullets(items)
    - Listing(text)
    - Callout(title, items, tone)
    - Table(name, caption, header, rows, note, *, grouped, folded)
    - Figure(name, caption, draw, note)
    - overlay_figure(name, caption, overlays)
    - ContactSheet(overlays, caption, side, *, folded)
  hepatomics.report.drawing.sheet:
    - Sheet
  hepatomics.spatial.overlay:
    - Overlay
  hepatomics.stats:
    - adjust_p
    - at_threshold
    - auc
    - bootstrap_roc
    - calibration
    - compare_counts
    - compare_numbers
    - compare_predictive_values
    - concordance
    - correct_optimism
    - cox
    - cox_score_p
    - delong(_, _, *, groups)
    - delong_paired
    - delong_unpaired
    - horizon_outcome
    - hosmer_lemeshow
    - icc
    - kaplan_meier
    - kappa
    - logistic(*, firth, profile)
    - logrank
    - net_benefit
    - nomogram
    - nri_idi
    - reader_shift_p
    - riley
    - stepwise
    - two_samples
    - univariable_p
    - youden_threshold
  hepatomics.study.catalogue.reference:
    - __name__
  hepatomics.study.schema:
    - Study.parse(_)

options:
  demo: [-o, --jobs]
  init: [--from]
  check: [--cluster, --jobs]
  run: [-o, --clinical, --split, --cluster, --jobs, --cache]
  extract: [-o, --params, --label, --organ, --shell-mm, --cluster, --jobs, --cache]
  predict: [-o, --explain, --report, --outcome, --clinical-sheet, --calibration, --cluster, --jobs, --cache]
  evaluate: [-o, --outcome, --scores]
  swe: [-o, --max-kpa, --speed, --frame, --opacity, --layout, --check]
  map: [-o, --step-mm, --treated, --value, --label, --series, --pixel-size-mm]
  serve: [--data, --open, --port, --jobs]

classifiers: [blend, logistic, lasso, elastic net, ridge, svm, tree, forest]

# For each part of a study file, its keys, and after a key the words that it could be set to.
study:
  "": [format, title, simulated, seed, cohort, outcome, split, validation, images, followup, regions, features,
    clinical, selection, models, comparisons, slurm]
  cohort: [sheet, clinical_sheet, patient, case, centre, subgroups, columns, exclude, limits, absent_columns,
    absent_columns=refuse, absent_columns=skip]
  cohort.limits: [at_least, at_most]
  outcome: [column, positive, time, horizon, analysis, analysis=binary, analysis=survival]
  split: [column, train, test_share, date, test_from, external, external=all but the largest, calibration]
  validation: [folds, folds=leave one patient out, repeats, inner_folds, pool, pool=none, pool=median, pool=mean,
    bootstrap, permutations, interval_samples]
  images: [image, mask, label, label_column, lesion, lesion=all, lesion=largest, series, series_column,
    pixel_size_column, organ, organ_label, leave_out, second_mask, shares_grid, register_to, elastography]
  images.elastography: [max_kpa, min_speed, max_speed, conversion, conversion=hue, conversion=distance, conversion=grey,
    conversion=red, conversion=green, conversion=blue, side_px, max_frames, layout, quality]
  images.elastography.layout: [colour_bar, stiff_end, stiff_end=top, stiff_end=bottom, stiff_end=left, stiff_end=right,
    box, box_shape, box_shape=rectangle, box_shape=sector, b_mode, b_mode=below, b_mode=above, b_mode=beside,
    b_mode=none, opacity]
  images.elastography.quality: [min_fill, max_iqr_to_median, min_frames]
  followup: [liver, liver_label, image, series_column, lesions, lesion_label, interval, treated, vessels,
    interval_under_days, thickest_slice_mm, most_lesions, least_match_quality, controls_per_lesion,
    controls_without_lesion, clearance_mm]
  regions: [grow_mm, shell_mm, largest_slice, patch_px, trim_to_organ]
  features: [bin_width, bin_count, bin_start, in_plane, slice_axis, slice_pictures, distances, symmetric_glcm,
    weighting, weighting=euclidean, weighting=manhattan, weighting=infinity, weighting=no_weighting,
    dependence_tolerance, intensity_shift, offsets, quantiles, convention, convention=pyradiomics, convention=ibsi,
    filters, families, normalise, resample_mm, interpolator, interpolator=nearest, interpolator=linear,
    interpolator=bspline, interpolator=gaussian, interpolator=label_gaussian, interpolator=hamming, interpolator=cosine,
    interpolator=welch, interpolator=lanczos, interpolator=blackman, round_resampled, pad_voxels, crop_first, resegment,
    minimum_dimensions, minimum_voxels, label, label_channel, aggregations, aggregations=2D, aggregations=2.5D,
    aggregations=3D, ivh_bin_width, ivh_bin_count, maps]
  features.filters: [tag, families, override, filter, filter=original, filter=square, filter=square_root,
    filter=logarithm, filter=exponential, filter=gradient, per_mm, filter=wavelet, wavelet, levels, start_level,
    boundary, boundary=mirror, boundary=nearest, boundary=periodic, boundary=zero, rotations, rotations=max,
    rotations=mean, filter=log, sigma_mm, cutoff_sigmas, riesz, filter=lbp_2d, radius, samples, method, method=default,
    method=ror, method=uniform, method=var, filter=lbp_3d, subdivisions, filter=mean, width, filter=laws, kernels,
    energy_distance, filter=gabor, wavelength_mm, aspect, angle_degrees, angle_step_degrees, three_planes,
    filter=simoncelli, level]
  features.normalise: [scale, clip_sd]
  features.resegment: [range, fraction_of_maximum, sd_from_mean, shape_too]
  features.maps: [radius, masked, fill, fill=nan]
  clinical: [name, column, label, unit, kind, kind=numeric, kind=categorical, levels, reference, coding, cuts, at_cut,
    at_cut=below, at_cut=above, log, modelled, score, using]
  clinical.using: [column, value, unit, coding]
  selection: [missing, missing=median, missing=neighbours, neighbours, harmonise, harmonise=none, harmonise=combat,
    reference_centre, steps]
  selection.steps: [step, step=agreement, icc, form, "form=2,1", "form=1,1", "form=3,1", shift_p, patients,
    step=variance, same_in, step=correlation, above, method, method=spearman, method=pearson, step=univariable, test,
    test=anova, test=welch, test=mann-whitney, test=logistic, p, correction, correction=none, correction=bonferroni,
    correction=fdr, at_most, step=lasso, mix, folds, rule, rule=best, rule=one standard error, step=elimination, by,
    by=logistic, by=forest]
  models: [features, selection, classifier, trees, score, variables, variables=all, variables_of, screen_p, stepwise,
    stepwise=none, stepwise=backward, stepwise=forward, stepwise=both, comparator]
  models.selection: [missing, missing=median, missing=neighbours, neighbours, harmonise, harmonise=none,
    harmonise=combat, reference_centre, steps]
  models.selection.steps: [step, step=agreement, icc, form, "form=2,1", "form=1,1", "form=3,1", shift_p, patients,
    step=variance, same_in, step=correlation, above, method, method=spearman, method=pearson, step=univariable, test,
    test=anova, test=welch, test=mann-whitney, test=logistic, p, correction, correction=none, correction=bonferroni,
    correction=fdr, at_most, step=lasso, mix, folds, rule, rule=best, rule=one standard error, step=elimination, by,
    by=logistic, by=forest]
  slurm: [jobs, cores, memory, time, partition, account, interface]
