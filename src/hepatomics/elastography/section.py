"""The report's section on the quality of the elastography."""

from hepatomics.analysis.results import Results
from hepatomics.report import Block, Paragraph, Section, Table

_ROWS = {
    "frames": ("Frames", "{:g}"),
    "median_kpa": ("Median stiffness (kPa)", "{:.1f}"),
    "iqr_to_median": ("IQR/median", "{:.0%}"),
    "fill": ("Box filled", "{:.0%}"),
    "saturated": ("At the top of the scale", "{:.1%}"),
    "q_box_drawn": ("Frames with a drawn Q-box", "{:.0%}"),
}


def elastography_section(results: Results) -> Section:
    overview = []
    for key, (title, form) in _ROWS.items():
        summary = results.summaries["elastography"][key]
        median, lower, upper = map(form.format, summary["quartiles"])
        least, most = map(form.format, summary["range"])
        overview.append((title, f"{median} ({lower}–{upper})", f"{least}–{most}"))
    patients = [
        (patient, *(form.format(examination[key]) for key, (_, form) in _ROWS.items()))
        for patient, examination in results.examinations.items()
    ]
    note = (
        "A frame’s stiffness is the mean in its Q-box or, where none is drawn, in its most homogeneous patch. "
        "Tissue at the top of the scale may be stiffer than shown. Failed frames and patients are among the exclusions."
    )
    header = ("Patient", *(title for title, _ in _ROWS.values()))
    blocks: list[Block] = [
        Paragraph(
            "Stiffness was decoded from the screens’ colours, and was not checked against the scanner’s read-out."
        ),
        Table(
            "elastography",
            "Elastography of the analysed patients.",
            ("For each patient", "Median (IQR)", "Range"),
            overview,
            note,
        ),
        Table("elastography-by-patient", "Each patient’s elastography.", header, patients, folded=True),
    ]
    return Section("Elastography", blocks)
