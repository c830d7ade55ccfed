"""What the forms do in the browser: spare rows, remarks while typing, the editor, and keeping what was typed."""

from playwright.sync_api import expect
from support.app import write_study
from support.browser import enter, go, launched, step, tab_to, visiting
from support.commands import write_rows

from hepatomics.study.loading import load_study


def test_the_forms_and_the_editor(chromium, served):
    folder = served.home / "scripts"
    study = write_study(folder, "outcome: outcome")
    rows = [{"patient": f"P{n}", "outcome": n % 2} | {f"f{k}": n + k for k in range(400)} for n in range(4)]
    write_rows(folder / "cohort.csv", rows)
    asked = []
    with launched(chromium) as browser, visiting(browser, served) as page:
        page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
        page.goto(f"{served.origin}{study}/columns")
        tab_to(page, "Ready-made features")
        page.keyboard.type("f1?")
        expect(page.get_by_text("10 columns will be used")).to_be_visible()
        tab_to(page, "Ready-made features: Pattern 2")
        page.keyboard.type("f2?")
        tab_to(page, "Follow-up time")
        page.keyboard.type("f399")
        page.get_by_label("Horizon", exact=True).fill("6")
        with page.expect_event("dialog"):
            page.get_by_role("link", name="Cases").click(no_wait_after=True)
        go(page, "Save and go on")
        saved = load_study(folder / "study.yaml")
        assert (saved.cohort.columns, saved.outcome.time) == (("f1?", "f2?"), "f399")

        step(page, "Study file")
        editor = page.get_by_label("Study file")
        editor.fill("outcome: outcome\n" + "# remark\n" * 60 + "sed: 7\n")
        enter(page, "Save")
        expect(page.locator(".editor mark")).to_have_text("62")
        expect(page.locator(".editor mark")).to_be_in_viewport()
        expect(editor).to_be_focused()
        with page.expect_event("dialog"):
            page.get_by_role("link", name="Cases").click(no_wait_after=True)
        editor.focus()
        page.keyboard.press("Delete")
        page.keyboard.type("se")
        enter(page, "Save")
        assert load_study(folder / "study.yaml").seed == 7
    assert asked == ["beforeunload"] * 2
