"""The forms that edit a study, as a user with several tabs sees them."""

import re

from support.app import form_answers, text_of

STUDY = "/studies/s"


def open_tab(app, page):
    """Returns a function that sends the page as it was opened, with some answers changed."""
    shown = form_answers(app.get(f"{STUDY}/{'columns' if page == 'sheets' else page}").text)
    return lambda changes, action="": app.post(f"{STUDY}/{page}{action}", data={**shown, **changes})


def choose_sheets(app, changes, status=200):
    reply = open_tab(app, "sheets")(changes)
    assert reply.status_code == status, alerts_of(reply.text)
    return reply.text


def alerts_of(html):
    found = re.findall(r'(?s)<(p|div) class="callout bad"[^>]*>(.*?)</\1>', html)
    return " ".join(text_of(content) for _, content in found)


def remarks_on(app, page, name, changes):
    """What the page says beside a field while these answers are typed."""
    return " ".join(remark["text"] for remark in open_tab(app, page)(changes, "/remarks").json()[name])
