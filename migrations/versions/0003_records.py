"""Format 0003, which keeps each fact about a record in one place.

The inbox moves into the documents table, and label changes move into the journal. Saved answers get stable
category identities and stored verdicts, and documents get a time.
"""

import hashlib
import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
LABELLED, WAITING = "labels <> '[]'", "labels = '[]'"
PAGE = 1_000


def upgrade() -> None:
    postgres = op.get_bind().dialect.name == "postgresql"
    op.execute("ALTER TABLE _documents RENAME COLUMN added_in TO labelled_in")
    op.add_column("_documents", sa.Column("labelled_at", sa.Text))
    op.add_column("_documents", sa.Column("reviewed", sa.Integer))
    op.add_column("_documents", sa.Column("votes", sa.Integer))
    op.add_column("_documents", sa.Column("time", sa.Double))
    op.add_column("_documents", sa.Column("sampling", sa.Text))
    # A document that came without a label was labelled in the inbox, which drew no texts at random.
    op.execute(
        """UPDATE _documents SET labelled_at = added_at,
               sampling = CASE WHEN imported = '[]' THEN 'selective' END,
               reviewed = CASE WHEN corrected IS NOT NULL AND imported <> '[]' THEN 1 END"""
    )
    op.drop_index("_documents_by_hash")
    op.execute(f"CREATE INDEX _documents_by_hash ON _documents (hash, id) WHERE {LABELLED}")
    op.execute(f"CREATE INDEX _inbox_by_hash ON _documents (hash, id) WHERE {WAITING}")
    dated = f'{LABELLED} AND "time" IS NOT NULL'
    op.execute(f'CREATE INDEX _documents_by_time ON _documents ("time" DESC, hash, id) WHERE {dated}')
    sampled = f"{LABELLED} AND sampling IS NOT NULL"
    op.execute(f"CREATE INDEX _documents_by_sampling ON _documents (sampling) WHERE {sampled}")
    op.execute(f"CREATE VIEW inbox_labels AS SELECT id AS document, sampling FROM _documents WHERE {sampled}")
    _move_the_inbox()
    _convert_the_inbox_journal()

    op.create_table(
        "_identities",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("folded", NAME),
        sa.Column("merged", sa.Integer, nullable=False),
    )
    for column in ("answer", "guess", "is_parent", "learnt", "correct", "guess_correct", "rule", "runner_up"):
        op.add_column("_predictions", sa.Column(column, sa.Integer))
    op.add_column("_predictions", sa.Column("hash", sa.Text))
    op.add_column("_predictions", sa.Column("reasons", sa.Text))
    _number_the_oldest_answers()
    _judge_the_answers(_identify_the_categories())
    _move_the_label_changes()
    _add_replays()
    _add_leases_and_requests()
    op.add_column("_runs", sa.Column("sampling", sa.Text))
    _add_the_policy(postgres=postgres)

    for name, query in _views(postgres=postgres).items():
        # Postgres refuses to drop a view that users have built their own on, but lets it be replaced.
        if not postgres:
            op.execute(f"DROP VIEW {name}")
        op.execute(f"CREATE {'OR REPLACE ' if postgres else ''}VIEW {name} AS {query}")
    for column in ("category", "best_guess", "guess_key", "branch"):
        op.execute(f"ALTER TABLE _predictions DROP COLUMN {column}")
    op.drop_table("_inbox")
    op.drop_table("_label_changes")
    if postgres:  # The planner's sample values would outlive the texts that they came from.
        op.execute("ALTER TABLE _predictions ALTER hash SET STATISTICS 0, ALTER reasons SET STATISTICS 0")
        op.execute('ALTER TABLE _documents ALTER "time" SET STATISTICS 0')
    # Earlier releases overwrote texts and metadata without noting it, so their remnants may be in the files.
    op.execute(
        "UPDATE _state SET erasure = 'rewrite' WHERE revision > 0 OR EXISTS (SELECT 1 FROM _documents)"
    )


def _run(statement: str, parameters: Any = None) -> Any:
    return op.get_bind().execute(sa.text(statement), parameters)


def _run_many(statement: str, rows: list[dict[str, Any]]) -> None:
    if rows:
        _run(statement, rows)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _folded(label: str) -> str:
    """Return the key under which all the spellings of a label are one category."""
    return unicodedata.normalize("NFC", label.casefold().replace("i\u0307", "i").replace("ı", "i"))


def _move_the_inbox() -> None:
    """Copy the inbox into the documents table, as documents without labels."""
    number = _run("SELECT coalesce(max(number), 0) FROM _documents").scalar_one()
    next_page = f"""SELECT * FROM _inbox WHERE "key" > :after
                    AND NOT EXISTS (SELECT 1 FROM _documents WHERE id = _inbox.id)
                    ORDER BY "key" LIMIT {PAGE}"""
    after = ""
    while page := _run(next_page, {"after": after}).all():
        rows = []
        for row in page:
            number += 1
            text = row.text if row.exact is None else bytes(row.exact).decode()
            copied_from = f"{row.copied_from}:0" if row.copied_from else None
            derived = {
                "number": number,
                "hash": _digest(text),
                "length": len(text),
                "copied_from": copied_from,
            }
            rows.append(row._asdict() | derived)
        _run_many(
            """INSERT INTO _documents (number, id, hash, length, scripts, labels, imported, source, metadata,
                                       exact, text, copied_from, added_at)
               VALUES (:number, :id, :hash, :length, '', '[]', '[]', :source, :metadata,
                       :exact, :text, :copied_from, :added_at)""",
            rows,
        )
        after = page[-1].key


def _convert_the_inbox_journal() -> None:
    """Record each move into or out of the inbox as a change of one document's labels.

    Format 0002 recorded it as a document that came or went, beside a row of the kind `inbox`.
    """
    moves = _run(
        """SELECT i.revision, i.key, i.before AS place, i.after AS labelling, d.after AS state
           FROM _journal AS i
           JOIN _journal AS d ON d.revision = i.revision AND d.key = i.key AND d.kind = 'document'
           WHERE i.kind = 'inbox' AND coalesce(i.before, i.after) IS NOT NULL ORDER BY i.revision"""
    ).all()
    stored = _run("SELECT id, number, source, metadata IS NOT NULL AS has_metadata FROM _documents")
    keys = {move.key for move in moves}
    records = {key: row for row in stored if (key := _digest(row.id)) in keys}
    states, origins = [], []
    for move in moves:
        if not (record := records.get(move.key)):
            continue
        source, has_metadata = record.source, bool(record.has_metadata)
        if move.place:
            source, added_at, _ = json.loads(move.place)
            origins.append({"number": record.number, "source": source, "added_at": added_at})
        waiting: list[Any] = [record.number, [[], []], source, None, has_metadata]
        if move.place and move.state:
            before, after = waiting, [record.number, *json.loads(move.state)[1:]]
        elif move.labelling:
            before, after = [record.number, json.loads(move.labelling), source, None, has_metadata], waiting
        else:
            continue
        states.append(move._asdict() | {"before": json.dumps(before), "after": json.dumps(after)})
    _run_many(
        """UPDATE _journal SET "before" = :before, "after" = :after
           WHERE revision = :revision AND kind = 'document' AND "key" = :key""",
        states,
    )
    # A text that a person labelled goes back to its own source, so that a sync of that source can erase it.
    _run_many(
        """UPDATE _documents SET added_at = :added_at,
               source = CASE WHEN source = 'inbox' THEN :source ELSE source END WHERE number = :number""",
        origins,
    )
    op.execute("DELETE FROM _journal WHERE kind = 'inbox'")


def _number_the_oldest_answers() -> None:
    """Give the saves of format 0001 negative numbers, so that they sort before all later saves."""
    saves = _run(
        "SELECT DISTINCT created_at, revision, model FROM _predictions WHERE saved = 0 ORDER BY 1, 2, 3"
    ).all()
    numbers = {tuple(save): place - len(saves) for place, save in enumerate(saves)}
    answers = _run(
        "SELECT document, created_at, revision, model FROM _predictions WHERE saved = 0 AND place = 0"
    )
    _run_many(
        """UPDATE _predictions SET saved = :saved
           WHERE document = :document AND revision = :revision AND model = :model AND saved = 0""",
        [row._asdict() | {"saved": numbers[tuple(row)[1:]]} for row in answers.all()],
    )


class _Identities:
    """Replays the journal's renames and merges, to find what each answered name is called today."""

    def __init__(self) -> None:
        #: Each identity by id, as [name, folded name or None, whether it was merged].
        self.rows: dict[int, list[Any]] = {}
        #: For each revision, the identities that it changed, with their rows before and after.
        self.changes: dict[int, dict[int, tuple[list[Any], list[Any]]]] = defaultdict(dict)
        self._open: dict[str, int] = {}

    def of(self, name: str) -> int:
        """Return the id of the unmerged identity with this name, and create it if there is none."""
        key = _folded(name)
        if self.rows.get(self._open.get(key, 0), [])[1:] != [key, 0]:
            found = [number for number, row in self.rows.items() if row[1:] == [key, 0]]
            self._open[key] = found[0] if found else len(self.rows) + 1
            self.rows.setdefault(self._open[key], [name, key, 0])
        return self._open[key]

    def move(self, revision: int, pairs: list[list[str | None]], *, is_merge: bool) -> None:
        """Apply one revision's renames or merges, which are given as [old name, new name] pairs."""
        targets = {_folded(old): new for old, new in pairs if old and new}
        claimed = {_folded(new) for new in targets.values()} - targets.keys()
        for old, new in pairs:
            if old and new:
                self.of(old)
        for number, (name, key, merged) in list(self.rows.items()):
            if key in targets:
                new_key = _folded(targets[key])
                self._set(
                    revision, number, [targets[key], new_key, merged or int(is_merge and new_key != key)]
                )
            elif key in claimed:
                self._set(revision, number, [name, None, merged])

    def undo(self, revision: int, undone: int) -> None:
        """Restore, as part of `revision`, the identities that the revision `undone` changed."""
        for number, (before, _) in self.changes.get(undone, {}).items():
            self._set(revision, number, before)

    def key_at(self, number: int | None, revision: int) -> str | None:
        """Return the folded name that an identity had after a revision."""
        for changed_in, changes in self.changes.items():
            if changed_in > revision and number in changes:
                return str(changes[number][0][1])
        return self.rows[number][1] if number else None

    def _set(self, revision: int, number: int, row: list[Any]) -> None:
        self.changes[revision][number] = self.rows[number], row
        self.rows[number] = row


def _identify_the_categories() -> _Identities:
    """Create an identity for each category name in the saved answers, and link the answers to them."""
    renames: dict[int, list[list[str | None]]] = defaultdict(list)
    for row in _run("""SELECT revision, "key" FROM _journal WHERE kind = 'category'"""):
        renames[row.revision].append(json.loads(row.key))
    answered: dict[int, set[str]] = defaultdict(set)
    for row in _run("SELECT DISTINCT revision, category, best_guess FROM _predictions"):
        answered[row.revision] |= {row.category, row.best_guess} - {None}

    identities, meanings = _Identities(), []
    for row in _run("SELECT id, command, undoes FROM _revisions ORDER BY id").all():
        if row.undoes:
            identities.undo(row.id, row.undoes)
        elif row.id in renames:
            identities.move(row.id, renames[row.id], is_merge=row.command == "category merge")
        meanings += [
            {"revision": row.id, "name": x, "id": identities.of(x)} for x in sorted(answered[row.id])
        ]

    # Format 0001 had no journal, so the aliases are the only record of its renames.
    present = set(_run("SELECT folded FROM _categories").scalars())
    aliases = dict(_run("SELECT folded, target FROM _aliases WHERE target IS NOT NULL").all())
    rows = []
    for number, (name, key, merged) in identities.rows.items():
        if key not in present and key in aliases:
            name, key, merged = identities.rows[number][:] = aliases[key], _folded(aliases[key]), 1
        rows.append({"id": number, "name": name, "folded": key, "merged": merged})
    _run_many(
        "INSERT INTO _identities (id, name, folded, merged) VALUES (:id, :name, :folded, :merged)", rows
    )
    _run_many(
        """INSERT INTO _journal (revision, kind, "key", "before", "after")
           VALUES (:revision, 'identity', :key, :before, :after)""",
        [
            {"revision": changed_in, "key": str(number), "before": json.dumps(old), "after": json.dumps(new)}
            for changed_in, changes in identities.changes.items()
            for number, (old, new) in changes.items()
        ],
    )

    op.execute(
        "CREATE TABLE _meanings (revision integer, name text, id integer, PRIMARY KEY (revision, name))"
    )
    _run_many("INSERT INTO _meanings (revision, name, id) VALUES (:revision, :name, :id)", meanings)
    meaning = "SELECT m.id FROM _meanings AS m WHERE m.revision = _predictions.revision AND m.name"
    op.execute(
        f"""UPDATE _predictions SET answer = ({meaning} = category), guess = ({meaning} = best_guess),
                is_parent = CASE WHEN branch IS NULL THEN 0 ELSE 1 END,
                learnt = (SELECT count(*) FROM _documents AS d
                          WHERE d.id = _predictions.document AND {LABELLED}
                            AND coalesce(d.labelled_in, 0) <= _predictions.revision)"""
    )
    op.drop_table("_meanings")
    return identities


def _judge_the_answers(identities: _Identities) -> None:
    """Store whether each saved answer agreed with the labels that its document got later."""
    _run_many(
        """UPDATE _predictions SET correct = :correct, guess_correct = :guess_correct
           WHERE document = :document AND saved = :saved AND place = 0""",
        list(_verdicts(identities)),
    )


def _last_labellings() -> dict[str, tuple[int, list[str]]]:
    """Return the revision that last labelled each document, and those labels, by the hash of its id."""
    changes = _run(
        """SELECT revision, "key", "before", "after" FROM _journal
           WHERE kind = 'document' AND "after" IS NOT NULL AND EXISTS (SELECT 1 FROM _predictions)
             AND revision NOT IN (SELECT revision FROM _journal WHERE kind = 'category') ORDER BY revision"""
    )
    found = {}
    for row in changes:
        labels = json.loads(row.after)[1][0]
        if not row.before or json.loads(row.before)[1][0] != labels:
            found[row.key] = row.revision, labels
    return found


def _verdicts(identities: _Identities) -> Iterator[dict[str, Any]]:
    """Yield each answer's verdict, by the names that categories had when its document was labelled."""
    labellings, today = _last_labellings(), _run("SELECT revision FROM _state").scalar_one()
    mapping = json.loads(_run("SELECT mapping FROM _state").scalar() or "{}")
    separator = mapping.get("path_separator") or "/"
    rows = _run(
        f"""SELECT p.document, p.saved, p.answer, p.guess, p.is_parent, d.labels
            FROM _predictions AS p JOIN _documents AS d ON d.id = p.document
            WHERE p.learnt = 0 AND {LABELLED} ORDER BY p.document, p.saved, p.place"""
    )
    for (document, saved), group in groupby(rows, lambda row: (row.document, row.saved)):
        first, *others = group
        judged_in, names = labellings.get(_digest(document), (today, json.loads(first.labels)))
        labels = set(map(_folded, names))
        keys = {
            x: identities.key_at(x, judged_in) for row in (first, *others) for x in (row.answer, row.guess)
        }
        correct = None
        if first.is_parent:
            parent = f"{keys[first.answer]}{separator}"
            correct = int(any(f"{label}{separator}".startswith(parent) for label in labels))
        elif first.answer:
            correct = int({keys[row.answer] for row in (first, *others)} == labels)
        guess_correct = int(keys[first.guess] in labels)
        yield {"document": document, "saved": saved, "correct": correct, "guess_correct": guess_correct}


def _move_the_label_changes() -> None:
    """Copy the rows of `_label_changes` into the journal, as the `differing_labels` of documents' states.

    Format 0001 had no journal, so its revisions get new rows, whose states hold nothing but those labels.
    """
    changes = _run(
        """SELECT l.revision, d.number, d.id, l.category, l.change
           FROM _label_changes AS l JOIN _documents AS d ON d.number = l.document
           ORDER BY l.revision, d.number, l.category"""
    )
    journalled = """SELECT "before", "after" FROM _journal
                    WHERE revision = :revision AND kind = 'document' AND "key" = :key"""
    for (changed_in, number, document_id), group in groupby(changes.all(), lambda row: row[:3]):
        labels = list(group)
        row = {"revision": changed_in, "key": _digest(document_id)}
        unknown = json.dumps([number, None, None, None, False, []])
        before, after = _run(journalled, row).first() or (unknown, unknown)
        if not before or not after:  # The document was erased, and its history must stay erased.
            continue
        for column, state, change in (("before", before, "removed"), ("after", after, "added")):
            differing = [label.category for label in labels if label.change == change]
            row[column] = json.dumps([*json.loads(state), differing], ensure_ascii=False)
        _run(
            """INSERT INTO _journal (revision, kind, "key", "before", "after")
               VALUES (:revision, 'document', :key, :before, :after)
               ON CONFLICT (revision, kind, "key") DO UPDATE SET "before" = :before, "after" = :after""",
            row,
        )


def _add_replays() -> None:
    """Add the columns of a run that describe a replay, and the table of its metrics over time."""
    for name, kind in (("replay", sa.Integer), ("replayed", sa.Text), ("mean_confidence", sa.Double)):
        op.add_column("_runs", sa.Column(name, kind))
    periods = op.create_table(
        "_run_periods",
        sa.Column("run", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("first_step", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("last_step", sa.Integer, nullable=False),
        sa.Column("first_day", NAME),
        sa.Column("last_day", NAME),
        sa.Column("documents", sa.Integer, nullable=False),
        sa.Column("accuracy", sa.Double, nullable=False),
        sa.Column("mean_confidence", sa.Double),
        sa.Column("overconfidence", sa.Double),
    )
    op.execute(f"CREATE VIEW run_periods AS SELECT {', '.join(periods.columns.keys())} FROM _run_periods")


def _add_leases_and_requests() -> None:
    """Add the table of the texts that labellers hold, and the column by which a repeated request is known."""
    op.create_table(
        "_leases",
        sa.Column("document", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("labeller", sa.Text, nullable=False),
        sa.Column("expires", sa.Double, nullable=False),
    )
    op.add_column("_revisions", sa.Column("request", sa.Text))
    op.execute("CREATE INDEX _revisions_by_request ON _revisions (request) WHERE request IS NOT NULL")


def _add_the_policy(*, postgres: bool) -> None:
    """Add the decision policy, which is a JSON array of entries, and the views that list those."""
    op.add_column("_state", sa.Column("policy", sa.Text))
    op.add_column("_runs", sa.Column("policy", sa.Text))
    entries = "json_array_elements(CAST(s.policy AS json))" if postgres else "json_each(s.policy)"

    category, phrase, column = (
        f'(e.value ->> {place}) COLLATE "C"' if postgres else f"CAST(e.value ->> {place} AS text)"
        for place in (1, 4, 5)
    )
    threshold, number = "CAST(e.value ->> 2 AS double precision)", "CAST(e.value ->> 3 AS integer)"
    views = {
        "thresholds": ("threshold", f"{category} AS category, {threshold} AS threshold"),
        "retired_categories": ("retired", f"{category} AS category"),
        "rules": (
            "rule",
            f"{number} AS id, {phrase} AS phrase, {column} AS column_name, {category} AS category",
        ),
    }
    for name, (kind, columns) in views.items():
        rows = f"_state AS s CROSS JOIN {entries} AS e WHERE e.value ->> 0 = '{kind}'"
        op.execute(f"CREATE VIEW {name} AS SELECT {columns} FROM {rows}")


def _label_changes_query(side: str, change: str, *, postgres: bool) -> str:
    """Return a query for the `differing_labels` (item 6) in the journal's column `before` or `after`."""
    if postgres:
        state = f'CAST(j."{side}" AS json)'
        labels, category = f"json_array_elements_text({state} -> 6)", 'e.value COLLATE "C"'
    else:
        state = f'j."{side}"'
        labels, category = f"json_each({state}, '$[6]')", "CAST(e.value AS text)"
    return f"""
        SELECT j.revision, d.id AS document, {category} AS category, CAST('{change}' AS text) AS change
        FROM _journal AS j CROSS JOIN {labels} AS e
        JOIN _documents AS d ON d.number = CAST({state} ->> 0 AS integer)
        WHERE j.kind = 'document' AND j."before" IS NOT NULL"""


def _views(*, postgres: bool) -> dict[str, str]:
    """Return the query of each view that this migration replaces, by the view's name."""
    metadata = "CAST(metadata AS jsonb) AS metadata" if postgres else "metadata"
    named = """_predictions AS p
        LEFT JOIN _identities AS a ON a.id = p.answer LEFT JOIN _categories AS ac ON ac.folded = a.folded
        LEFT JOIN _identities AS g ON g.id = p.guess LEFT JOIN _categories AS gc ON gc.folded = g.folded"""
    given = "p.document, p.model, p.revision, p.created_at, coalesce(ac.name, a.name) AS category"
    answer = f"{given}, coalesce(gc.name, g.name) AS best_guess, p.confidence, p.abstained"
    own_labels = (
        "_document_labels AS l JOIN _categories AS c ON c.id = l.category WHERE l.document = d.number"
    )
    removed = _label_changes_query("before", "removed", postgres=postgres)
    added = _label_changes_query("after", "added", postgres=postgres)
    options, versions, point = (
        f"CAST({name} AS jsonb) AS {name}" if postgres else name for name in ("options", "versions", "point")
    )
    # A time stays text, for the queries that treat it so, and is repeated in the database's own form.
    as_time = "CAST({0} AS timestamptz) AS {0}_ts" if postgres else "datetime({0}) AS {0}_ts"
    created, added_at, labelled = map(as_time.format, ("created_at", "added_at", "labelled_at"))
    record = f"id, text, source, {metadata}, added_at, {added_at}"
    return {
        "revisions": f"""
            SELECT id, created_at, command, added, changed, removed, author, source, undoes, {created}
            FROM _revisions""",
        "experiments": f"SELECT id, name, created_at, grid, {created} FROM _experiments",
        "runs": f"""
            SELECT id, created_at, model, classifier, {options}, revision, documents,
                   accuracy, micro_f1, macro_f1, accuracy_sd, micro_f1_sd, macro_f1_sd, calibration_error,
                   name, spec, decision, folds, seed, fraction, source, data, seen_in_training,
                   {versions}, fit_seconds, score_seconds, experiment, {point},
                   accuracy_mean, micro_f1_mean, macro_f1_mean, repeats, group_by, selection, test_selection,
                   replay, replayed, mean_confidence, sampling, policy, {created}
            FROM _runs""",
        "run_documents": """
            SELECT d.run, d.fold, d.document, d.length, d.hash, d.label, d.confidence, d.correct,
                   d.position / r.replay + 1 AS step
            FROM _run_documents AS d JOIN _runs AS r ON r.id = d.run""",
        "label_changes": f"{removed} UNION ALL {added}",
        "documents": f"SELECT {record} FROM _documents WHERE {LABELLED}",
        "inbox": f"SELECT {record} FROM _documents WHERE {WAITING}",
        "predictions": f"SELECT {given}, p.confidence, {created} FROM {named}",
        "latest_predictions": f"""
            SELECT {answer}, {metadata}, p.rule, {created} FROM {named}
            WHERE p.place = 0 AND NOT EXISTS (
                SELECT 1 FROM _predictions AS q WHERE q.document = p.document AND q.saved > p.saved)""",
        "prediction_outcomes": f"""
            SELECT {answer},
                   coalesce((SELECT c.name FROM {own_labels} AND c.id = gc.id),
                            (SELECT min(c.name) FROM {own_labels})) AS label,
                   d.labelled_at, p.correct, p.guess_correct, {created}, {labelled}
            FROM {named}
            JOIN _documents AS d ON d.id = p.document AND {LABELLED}
            WHERE p.place = 0 AND p.saved = (
                SELECT min(q.saved) FROM _predictions AS q
                WHERE q.document = p.document AND q.learnt = 0 AND coalesce(q.abstained, '') <> 'empty')""",
    }
