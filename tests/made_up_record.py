"""Clinical records with outcomes, put straight into the tables. They have no images."""

from datetime import UTC, datetime, timedelta

import numpy as np
from sqlalchemy import insert

from sonopinion.cases.tables import Case, Exposure, Lesion, Opinion, Outcome, Reading
from sonopinion.database import new_id
from sonopinion.engine.advice import Thresholds, advise

THRESHOLDS = Thresholds(rule_out=0.05, suspicious=0.3)
START = datetime(2025, 1, 1, 9, tzinfo=UTC)


class MadeUpRecord:
    def __init__(self, database, bundle="fake-1"):
        self.database = database
        self.bundle = bundle
        self.rows = {table: [] for table in (Case, Lesion, Opinion, Reading, Outcome, Exposure)}

    def add(self, probability, result=None, *, calls=(), basis="biopsy", day=0, **of_case):
        """A case of one lesion. Each call is (reader, unaided, aided); either may be None."""
        case, lesion, opinion = new_id(), new_id(), new_id()
        made = START + timedelta(days=day)
        scored = probability is not None
        call, category = (
            advise(probability, THRESHOLDS, uncertain=False) if scored else (None, None)
        )
        blank = dict.fromkeys(["patient_id", "accession", "scanner", "voided_at"])
        usual = blank | {"issuer": "", "origin": "upload", "created_by": "ris"}
        self._row(Case, id=case, created_at=made, scored=scored, **usual | of_case)
        self._row(
            Lesion, id=lesion, case_id=case, number=1, first_scored_at=made if scored else None
        )
        self._row(
            Opinion,
            id=opinion,
            lesion_id=lesion,
            created_by="ris",
            bundle=self.bundle,
            status="scored" if scored else "declined",
            probability=probability,
            score=float(np.log(probability / (1 - probability))) if scored else None,
            call=call,
            category=category,
        )
        for reader, unaided, aided in calls:
            by = {"lesion_id": lesion, "reader_id": reader.id}
            reading = by | {"opinion_id": opinion, "reader": reader.name}
            if unaided:
                first = {"birads": unaided, "unaided": True, "signed": not aided}
                self._row(Reading, **reading, **first, created_at=made)
            if aided:
                second = {"birads": aided, "unaided": False, "signed": True}
                self._row(Reading, **reading, **second, created_at=made + timedelta(minutes=1))
                self._row(Exposure, **by, case_id=case, channel="page")
        if result:
            outcome = {"result": result, "basis": basis, "recorded_by": "ris"}
            self._row(Outcome, lesion_id=lesion, **outcome, created_at=made + timedelta(days=7))
        return lesion

    def add_practice(self, count, readers, seed=0):
        """Readers and model of fair skill. Patients recur, and some of everything is missing."""
        random = np.random.default_rng(seed)
        categories = np.array(["2", "3", "4A", "4B", "4C", "5"])
        for _ in range(count):
            malignant = random.random() < 0.35
            score = random.normal(2 * malignant, 1)
            calls = []
            for reader in readers:
                seen = random.normal(2 * malignant, 1)
                steps = np.digitize([seen, (seen + score) / 2], [-1, 0.3, 1, 1.8, 2.8])
                made = [str(each) if random.random() < 0.9 else None for each in categories[steps]]
                if random.random() < 0.7:
                    calls.append((reader, *made))
            declined = random.random() < 0.03
            truth = "malignant" if malignant else "benign"
            self.add(
                None if declined else float(1 / (1 + np.exp(2.5 - 2 * score))),
                [truth, "high-risk", None][random.choice(3, p=[0.8, 0.03, 0.17])],
                calls=[(reader, first, None) for reader, first, _ in calls] if declined else calls,
                day=int(random.integers(180)),
                patient_id=f"P{random.integers(count)}" if random.random() < 0.9 else None,
                issuer=str(random.choice(["", "NORTH"])),
                scanner=str(random.choice(["Scanner A", "Scanner B"])),
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.database.write() as session:
            for table, rows in self.rows.items():
                if rows:
                    session.connection().execute(insert(table), rows)

    def _row(self, table, **values):
        self.rows[table].append(values)
