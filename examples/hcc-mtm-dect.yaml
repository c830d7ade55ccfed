# Will a model of the tumour's subtype hold in the next hospital? docs/worked-example.md reads the results.
#
# The data are not part of this project. Put clinical.csv next to this file.
# Li M, et al., Radiology 2023;308:e230255. github.com/Rahysea/DSFR_MTM_Radiology, R/datainfo.csv, Apache-2.0.
title: The macrotrabecular-massive subtype of hepatocellular carcinoma, centre by centre

cohort:
  sheet: clinical.csv
  patient: id
  centre: cohort                    # The authors' three cohorts stand in for centres.

clinical:
  afp: {column: AFP, label: Raised AFP}
  size: {label: Large tumour}
  arteries: {column: IA, label: Intratumoural arteries}
  necrosis: {column: substantial_necrosis, label: Substantial necrosis}

models:
  clinical: {variables: all}
  necrosis: {comparator: necrosis, threshold: 1}

threshold: 30%

validation: {folds: leave one centre out}
