"""The key: the one file that tells who is behind each study code."""

import base64
import datetime
import hmac
import itertools
import json
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.cohort.files import read_rows
from hepatomics.cohort.writing import marked_as_text, write_table
from hepatomics.errors import InputError
from hepatomics.pacs.inventory import Visit
from hepatomics.pacs.people import Person, loose_number
from hepatomics.readers.imported import in_letters
from hepatomics.runtime.files import replacing

_COLUMNS = ("patient", "exam", "hospital_number", "issuer", "name", "birth_date", "date", "accession", "do_not_change")
_MARK = "key1-"


def fingerprint(secret: str, *parts: object) -> str:
    """Tells nothing to whoever lacks the key."""
    message = json.dumps(parts, default=str).encode()
    return in_letters(hmac.digest(secret.encode(), message, "sha256")[:12])


@dataclass(frozen=True, repr=False)
class KeyEntry:
    """`exam` is blank for a patient who is known only from the sheet."""

    patient: str
    exam: str
    visit: Visit

    @property
    def day(self) -> datetime.date | None:
        try:
            return datetime.date.fromisoformat(self.visit.date[:8])
        except ValueError:
            return None


class StudyKey:
    def __init__(self, path: Path) -> None:
        """Reads the file, if there is one."""
        self.path = path
        self.is_new = not path.exists() or (path.is_file() and not path.stat().st_size)
        records = [] if self.is_new else _read_records(path)
        self.secret = records[0][0] if records else secrets.token_hex(16)
        self.entries = [
            KeyEntry(patient, exam, Visit(Person(*person), study_uid, date, accession))
            for _, patient, exam, study_uid, date, accession, *person in records
        ]

    def seals(self) -> set[str]:
        """A fingerprint of each entry. A folder that keeps them can tell its own key from any other."""
        return {fingerprint(self.secret, astuple(entry)) for entry in self.entries}

    def enrol(self, visits: Iterable[Visit]) -> dict[Visit, KeyEntry]:
        """Those who are known keep their codes. The others get the next ones, in an order that the secret shuffles."""
        visits = set(visits)
        known = {entry.visit: entry for entry in self.entries}
        new = sorted(visits - known.keys(), key=lambda visit: fingerprint(self.secret, astuple(visit.person)))
        patients = self._patients_of(new)
        exams = {(entry.patient, entry.visit.study_uid): entry.exam for entry in self.entries if entry.exam}
        counts = Counter(patient for patient, _ in exams)
        for visit in sorted(new, key=lambda visit: (not visit.date, visit.date, visit)):
            patient = patients[visit]
            if (patient, visit.study_uid) not in exams:
                counts[patient] += 1
                exams[patient, visit.study_uid] = f"{patient}_{counts[patient]}"
            known[visit] = KeyEntry(patient, exams[patient, visit.study_uid], visit)
            self.entries.append(known[visit])
        return {visit: known[visit] for visit in visits}

    def enrol_absent(self, people: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
        """Codes for those without scans, each given by hospital number and accession number."""
        codes = self._free_codes(())
        known = {_absent_handle(entry.visit): entry.patient for entry in self.entries if not entry.exam}
        found = {}
        for person in sorted(set(people), key=lambda person: fingerprint(self.secret, person)):
            visit = Visit(Person(person[0]), "", "", person[1])
            if (handle := _absent_handle(visit)) not in known:
                known[handle] = next(codes)
                self.entries.append(KeyEntry(known[handle], "", visit))
            found[person] = known[handle]
        return found

    def save(self) -> None:
        with replacing(self.path) as draft:
            draft.touch(mode=0o600)
            write_table(map(self._row, self.entries), draft, _COLUMNS, for_excel=True)

    def _patients_of(self, visits: list[Visit]) -> dict[Visit, str]:
        people: dict[str, dict[str, set[Person]]] = defaultdict(dict)
        for entry in self.entries:
            if entry.exam:
                people[_handle(entry.visit)].setdefault(entry.patient, set()).add(entry.visit.person)
        scanned = {entry.patient for entry in self.entries if entry.exam}
        awaited = {_absent_handle(entry.visit): entry.patient for entry in self.entries if entry.patient not in scanned}
        codes = self._free_codes(visits)
        patients = {}
        # Those with an issuer come first among namesakes, so that one without cannot join two hospitals' patients.
        visits = sorted(visits, key=lambda visit: (fingerprint(self.secret, _handle(visit)), not visit.person.issuer))
        for visit in visits:
            person = visit.person
            namesakes = people[_handle(visit)]
            fitting = [code for code, others in namesakes.items() if all(map(person.may_be, others))]
            if len(fitting) > 1:
                fitting = [code for code in fitting if any(map(person.has_name_of, namesakes[code]))]
            if fitting:
                code = fitting[0]
            else:
                handles = (("number", loose_number(person.number)), ("accession", loose_number(visit.accession)))
                code = next((awaited.pop(handle) for handle in handles if handle in awaited), "") or next(codes)
            namesakes.setdefault(code, set()).add(person)
            patients[visit] = code
        return patients

    def _free_codes(self, visits: Iterable[Visit]) -> Iterator[str]:
        """An export that was anonymised before may use such codes as its hospital numbers."""
        taken = {entry.patient for entry in self.entries}
        taken |= {visit.person.number.upper() for visit in (*visits, *(entry.visit for entry in self.entries))}
        return (code for number in itertools.count(1) if (code := f"P{number:04}") not in taken)

    def _row(self, entry: KeyEntry) -> list[object]:
        """The last cell repeats the others in a form that a spreadsheet leaves alone."""
        visit = entry.visit
        person = visit.person
        record = [self.secret, entry.patient, entry.exam, visit.study_uid, visit.date, visit.accession]
        packed = _MARK + base64.b32encode(json.dumps([*record, *astuple(person)]).encode()).decode()
        number, accession = (marked_as_text([text])[0] for text in (person.number, visit.accession))
        name = person.name.replace("^", " ").strip()
        return [entry.patient, entry.exam, number, person.issuer, name, person.birth_date, entry.day, accession, packed]


def _handle(visit: Visit) -> str:
    return visit.person.handle or visit.study_uid


def _absent_handle(visit: Visit) -> tuple[str, str]:
    number = visit.person.number
    return ("number", loose_number(number)) if number else ("accession", loose_number(visit.accession))


def _read_records(path: Path) -> list[list[str]]:
    try:
        cells = [cell for _, row in read_rows(path) for cell in row if cell.startswith(_MARK)]
        records: list[list[str]] = [json.loads(base64.b32decode(cell.removeprefix(_MARK))) for cell in cells]
    except (InputError, ValueError):
        records = []
    if len({record[0] for record in records}) != 1:
        raise InputError(
            "This is not the key of an import, or its last column was changed.",
            "Give the key as the import wrote it. For a first import, name a file that does not exist yet.",
            Cause.INVALID_SETTING,
            path,
        )
    return records
