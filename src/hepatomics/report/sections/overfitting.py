"""How much of a model's AUC is owed to overfitting or to chance."""

from collections.abc import Iterator
from functools import partial

from hepatomics.analysis.results import Results
from hepatomics.report.document import Block, Figure, Table
from hepatomics.report.plots.models import draw_permutation
from hepatomics.report.sections.by_set import LONG_TABLE
from hepatomics.report.words import model_name, number, p_value, set_name


def overfitting(results: Results) -> Iterator[Block]:
    rows = [
        [
            set_name(results, entry.set),
            model_name(results, entry.model),
            number(entry.train_auc, 3),
            number(entry.auc, 3),
            number(entry.drop, 3),
            p_value(entry.p),
        ]
        for entry in results.overfitting
    ]
    if rows:
        header = ["Set", "Model", "Apparent AUC", "Held-out AUC", "Drop", "p"]
        note = "A large drop means that the model learnt noise. Only a test set, being independent, has a p-value."
        caption = "Training against unseen patients."
        yield Table("overfitting", caption, header, rows, note, grouped=True, folded=len(rows) > LONG_TABLE)


def permutations(results: Results) -> Iterator[Block]:
    tests = {model: details.permutation for model, details in results.details.items() if details.permutation}
    if not tests:
        return
    rows = [
        [model_name(results, model), number(test.auc, 3), str(len(test.null_aucs)), p_value(test.p)]
        for model, test in tests.items()
    ]
    note = "The whole analysis was repeated on each shuffle of the outcomes. The AUCs are of single cross-validations."
    yield Table("permutation", "Permutation tests.", ["Model", "Cross-validated AUC", "Shuffles", "p"], rows, note)
    if test := tests.get(results.primary_model):
        caption = f"The AUC that chance alone gives: {model_name(results, results.primary_model)}."
        yield Figure("permutation", caption, partial(draw_permutation, test))
