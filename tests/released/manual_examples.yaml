# The examples in the manual of 0.1.0, word for word. A page's examples build on each other.

pages:
  feature-maps:
    - - python
      - |
        import pandas as pd
        import SimpleITK as sitk

        import hepatomics

        case = pd.read_csv("demo/cohort.csv").iloc[0]
        params = {
            "setting": {"binWidth": 25},
            "voxelSetting": {"kernelRadius": 2},
            "featureClass": {"glcm": ["Correlation", "Imc1"], "firstorder": ["Kurtosis"]},
        }
        for name, image in hepatomics.feature_maps(f"demo/{case['image']}", f"demo/{case['mask']}", params).items():
            sitk.WriteImage(image, f"{name}.nrrd")
  features:
    - - python
      - |
        import pandas as pd

        import hepatomics

        case = pd.read_csv("demo/cohort.csv").iloc[0]
        image, mask = f"demo/{case['image']}", f"demo/{case['mask']}"

        ours = {"bin_count": 32, "filters": ["wavelet"]}
        theirs = {"setting": {"binCount": 32}, "imageType": {"Wavelet": {}}}
        assert hepatomics.extract(image, mask, ours) == hepatomics.extract(image, mask, theirs)
    - - sh
      - |
        hepatomics extract demo/cohort.csv --params examples/ibsi/config_C.yaml -o ibsi.csv
  first-study:
    - - sh
      - |
        hepatomics demo -o demo
    - - sh
      - |
        hepatomics check demo/cohort.csv
    - - sh
      - |
        hepatomics run demo/cohort.csv --clinical age,afp -o results
    - - sh
      - |
        hepatomics predict results/models/combined.zip demo/cohort.csv -o probabilities.csv
    - - sh
      - |
        hepatomics init mvi-mri my-study
  inputs:
    - - python
      - |
        from hepatomics import cohort, readers

        table = cohort.read_cohort("demo/cohort.csv")
        image = readers.read_image(table.paths("image")[0])
        lesion = readers.read_region(table.paths("mask")[0], image)
        afp = table.numbers("afp")
  models:
    - - sh
      - |
        hepatomics predict demo/results/models/combined.zip demo/cohort.csv --explain -o scores.csv
    - - python
      - |
        import pandas as pd

        import hepatomics

        features = pd.read_csv("demo/results/features.csv")
        model = hepatomics.load_model("demo/results/models/radiomics.zip")
        probability = model.predict(features)
        print(model.formula.coefficients, model.explain(features).contributions.shape)
    - - python
      - |
        from sklearn.model_selection import cross_val_score
        from sklearn.pipeline import make_pipeline

        from hepatomics import learning
        from hepatomics.model import save_model

        table = features.merge(pd.read_csv("demo/cohort.csv"), on="patient")
        x, y = table[features.columns[2:]], table["outcome"]
        pipeline = make_pipeline(learning.CorrelationSelector(), learning.LassoSelector(), learning.LogisticClassifier())
        print(cross_val_score(pipeline, x, y, scoring="roc_auc").mean())

        save_model(learning.BlendClassifier().fit(x, y, groups=table["patient"]).model_, "blend.zip")
    - - python
      - |
        from hepatomics.study.schema import Study

        dataset = learning.Dataset(table, list(x), patients=list(table["patient"]), cases=list(table["case"]), outcome=y)
        training = learning.train(dataset, Study.parse({"models": {"ridge": {"features": "*", "classifier": "ridge"}}}))
        print(training.models["ridge"].predictions["cv"].probability[:5])
  python:
    - - python
      - |
        import pandas as pd

        import hepatomics

        case = pd.read_csv("demo/cohort.csv").iloc[0]
        image, mask, liver = (f"demo/{case[column]}" for column in ("image", "mask", "liver_mask"))

        tumour = hepatomics.extract(image, mask)
        shell = hepatomics.extract(image, mask, {"setting": {"binWidth": 10}}, organ=liver, shell_mm=5)
        print(tumour["original_shape_MeshVolume"], shell["original_glcm_Contrast"])

        table = hepatomics.extract_sheet("demo/cohort.csv", jobs=1)
    - - python
      - |
        checked = hepatomics.check("demo/study.yaml", jobs=1)
        assert checked.is_clean

        results = hepatomics.run("demo/study.yaml", "results", jobs=1, split={"test_share": 0.3})
        print(results.models["radiomics"]["test"].auc, [finding.text for finding in results.findings])
    - - python
      - |
        scored = hepatomics.predict("results/models/combined.zip", "demo/cohort.csv", explain=True, jobs=1)

        model = hepatomics.load_model("results/models/radiomics.zip")
        probabilities = model.predict(pd.read_csv("results/features.csv"))
  mvi-mri:
    - - sh
      - |
        hepatomics demo mvi-mri -o demo-mvi       # on simulated patients
        hepatomics init mvi-mri my-mvi            # a study file and an empty sheet
  new-hcc-ct:
    - - sh
      - |
        hepatomics demo new-hcc-ct -o demo-hcc    # on simulated patients
        hepatomics map demo-hcc/results/models/radiomics.zip demo-hcc/scans/SIM001/image.nrrd demo-hcc/scans/SIM001/liver.nrrd -o risk.nrrd
        hepatomics init new-hcc-ct my-hcc-study
  phlf-swe:
    - - sh
      - |
        hepatomics demo phlf-swe -o demo-swe
        hepatomics swe demo-swe/frames/P001.dcm --max-kpa 40 -o stiffness.nrrd --check frames.html
        hepatomics init phlf-swe my-study
  recurrence-ct:
    - - sh
      - |
        hepatomics demo recurrence-ct -o demo-recurrence    # on simulated patients
        hepatomics init recurrence-ct my-recurrence         # a study file and an empty sheet
  vetc-ct:
    - - sh
      - |
        hepatomics demo vetc-ct -o demo-vetc      # on simulated patients
        hepatomics init vetc-ct my-vetc           # a study file and an empty sheet
  report:
    - - python
      - |
        from pathlib import Path

        from hepatomics.analysis.results import Results
        from hepatomics.report import Paragraph, Section, write_report

        results = Results.load(Path("demo/results/results.json"))
        ethics = Section("Ethics", [Paragraph("The local committee approved the study.")])
        write_report(results, [], Path("manuscript"), sections=[ethics])
  statistics:
    - - python
      - |
        from hepatomics import stats

        outcome, probability = [0, 0, 0, 1, 1, 1], [0.1, 0.2, 0.6, 0.4, 0.7, 0.9]
        area = stats.delong(outcome, probability, groups=["a", "a", "b", "c", "d", "d"])
        print(area.value, area.ci)
    - - python
      - |
        from hepatomics import clinical

        clinical.albi(34.2, 30, bilirubin_unit="µmol/L", albumin_unit="g/L")  # −1.538

studies:
  - |
    features:
      bin_count: 32
      families: [directional]
      filters:
        - original
        - {filter: wavelet, families: [firstorder]}
  - |
    features:
      families: {directional: [Quantile, Contrast, RunEntropy]}
      offsets: [1, 4, 7]
      quantiles: [0.05, 0.5, 0.95]
  - |
    images:
      swe:
        image: image                # a screen, a clip, or a folder of them
        elastography:
          max_kpa: 40               # or a column's name; or min_speed and max_speed
          conversion: hue
          side_px: 128
          max_frames: 10
          quality: {min_fill: 75%, max_iqr_to_median: 30%, min_frames: 3}
    regions:
      small: {patch_px: 32}
      whole: {}
    validation: {pool: median}
  - |
    features:
      resample_mm: 1
      bin_width: 25
      filters: [original, wavelet, {filter: log, sigma_mm: [1.0, 3.0]}]
      families: {shape: null, firstorder: null, glcm: [Contrast, Correlation]}
  - |
    features:
      filters:
        - original
        - {filter: wavelet, wavelet: haar, tag: haar, families: [firstorder]}
        - {filter: lbp_2d, override: {bin_width: 1}}
  - |
    slurm: {jobs: 10, cores: 8, memory: 32GB, time: "04:00:00", partition: short}
  - |
    outcome: mvi
    split: {test_share: 0.3}
    clinical: [age, afp, capsule]
    selection:
      - {step: correlation, above: 0.9}
      - {step: univariable, p: 0.05}
      - lasso
    models:
      radiomics: {features: "*", classifier: [logistic, svm, forest]}
      clinical: {variables: all, screen_p: 0.1, stepwise: backward}
      combined: {score: radiomics, variables_of: clinical}
      capsule: {comparator: capsule}
    comparisons:
      - [combined, clinical]
      - [radiomics, capsule]
    validation: {repeats: 5, bootstrap: 200}
  - |
    outcome: {column: death, time: months, horizon: 24, analysis: survival}
  - |
    cohort: {centre: hospital}
    split: {external: [Ghent], calibration: calibrates}
    selection: {harmonise: combat, steps: [lasso]}
  - |
    recipe: new-hcc-ct
    followup:
      vessels: vessel_mask
      controls_without_lesion: 0
      controls_per_lesion: 2
      interval_under_days: 365
      thickest_slice_mm: 5
      most_lesions: 5
      least_match_quality: 0.3
      clearance_mm: 5
  - |
    models:
      radiomics: {features: ["*_firstorder_*", "*_gl*", "*_ngtdm_*"]}
  - |
    clinical:
      age: {unit: years}
      sex: {coding: {1: male, 2: female}}
      stage: {column: BCLC, levels: [0, A, B, C], reference: A}
      afp: {label: AFP, unit: ng/mL, cuts: 400}
      size_cm: {log: true}
      edmondson: {kind: categorical, modelled: false}
      bilirubin: {column: TBIL, unit: µmol/L, modelled: false}
      albi: {score: albi, using: {albumin: {column: ALB, unit: g/L}}}
  - |
    title: Microvascular invasion from portal venous CT
    cohort: {sheet: cohort.csv, centre: hospital}
    outcome: mvi
    split: {test_share: 0.3}
    images:
      portal: {image: ct, mask: tumour_mask, organ: liver_mask}
    regions:
      tumour: {}
      shell: {shell_mm: 10}
    features: {bin_width: 10, filters: [original, wavelet]}
    clinical: [age, afp]
  - |
    recipe: mvi-mri
    outcome: microvascular_invasion
    features: {normalise: false}
    clinical: {differentiation: false}
