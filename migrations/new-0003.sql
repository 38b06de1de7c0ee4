-- Written by tests/storage/new_store.py from the migrations. Do not edit it.
CREATE TABLE _ngstore_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT _ngstore_version_pkc PRIMARY KEY (version_num)
);
CREATE TABLE _state (
	revision INTEGER NOT NULL, 
	stamp TEXT NOT NULL, 
	documents INTEGER NOT NULL, 
	several INTEGER NOT NULL, 
	scripts TEXT NOT NULL, 
	last_run INTEGER NOT NULL, 
	profile_length INTEGER, 
	default_model TEXT, 
	label_column TEXT
, identity TEXT, erasure TEXT, mirror_of TEXT, exported_sources TEXT, mapping TEXT, last_save INTEGER, policy TEXT);
CREATE TABLE _revisions (
	id INTEGER NOT NULL, 
	created_at TEXT NOT NULL, 
	command TEXT NOT NULL, 
	added INTEGER NOT NULL, 
	changed INTEGER NOT NULL, 
	removed INTEGER NOT NULL, author TEXT, source TEXT, undoes INTEGER, stamp TEXT, erased INTEGER, request TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE _documents (
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	length INTEGER NOT NULL, 
	scripts TEXT NOT NULL, 
	labels TEXT NOT NULL, 
	imported TEXT NOT NULL, 
	corrected TEXT, 
	source TEXT, 
	path TEXT, 
	metadata TEXT, 
	exact BLOB, 
	text TEXT NOT NULL, confirmed INTEGER, copied_from TEXT, added_at TEXT, labelled_in INTEGER, labelled_at TEXT, reviewed INTEGER, votes INTEGER, time DOUBLE, sampling TEXT, 
	PRIMARY KEY (number)
);
CREATE UNIQUE INDEX _documents_by_id ON _documents (id);
CREATE INDEX _documents_by_source ON _documents (source);
CREATE TABLE _categories (
	id INTEGER NOT NULL, 
	folded TEXT NOT NULL, 
	name TEXT NOT NULL, 
	documents INTEGER NOT NULL, 
	spellings TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE UNIQUE INDEX _categories_by_folded ON _categories (folded);
CREATE TABLE _document_labels (
	document INTEGER NOT NULL, 
	category INTEGER NOT NULL, 
	PRIMARY KEY (document, category)
)
 WITHOUT ROWID

;
CREATE INDEX _document_labels_by_category ON _document_labels (category);
CREATE TABLE _aliases (
	folded TEXT NOT NULL, 
	target TEXT, copied_from TEXT, 
	PRIMARY KEY (folded)
);
CREATE TABLE _absent (
	hash TEXT NOT NULL, 
	labelling TEXT, copied_from TEXT, 
	PRIMARY KEY (hash)
);
CREATE TABLE _models (
	name TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	full_spec TEXT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE _schemes (
	id INTEGER NOT NULL, 
	unit TEXT NOT NULL, 
	variant TEXT NOT NULL, 
	n INTEGER NOT NULL, 
	version TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE _model_schemes (
	model TEXT NOT NULL, 
	scheme INTEGER NOT NULL, 
	PRIMARY KEY (model, scheme)
);
CREATE TABLE _counts (
	scheme INTEGER NOT NULL, 
	ngram TEXT NOT NULL, 
	category INTEGER NOT NULL, 
	count BIGINT NOT NULL, 
	documents INTEGER NOT NULL, 
	PRIMARY KEY (scheme, ngram, category)
)
 WITHOUT ROWID

;
CREATE TABLE _totals (
	scheme INTEGER NOT NULL, 
	category INTEGER NOT NULL, 
	count BIGINT NOT NULL, 
	documents BIGINT NOT NULL, 
	PRIMARY KEY (scheme, category)
)
 WITHOUT ROWID

;
CREATE TABLE _document_profiles (
	document INTEGER NOT NULL, 
	scheme INTEGER NOT NULL, 
	total INTEGER NOT NULL, 
	ngrams TEXT NOT NULL, 
	PRIMARY KEY (document, scheme)
);
CREATE TABLE _cache (
	fingerprint TEXT NOT NULL, 
	part INTEGER NOT NULL, 
	arrays BLOB NOT NULL, 
	PRIMARY KEY (fingerprint, part)
);
CREATE TABLE _predictions (
	document TEXT NOT NULL, 
	model TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	created_at TEXT NOT NULL, 
	confidence DOUBLE
, saved INTEGER, place INTEGER, abstained TEXT, source TEXT, metadata TEXT, answer INTEGER, guess INTEGER, is_parent INTEGER, learnt INTEGER, correct INTEGER, guess_correct INTEGER, rule INTEGER, runner_up INTEGER, hash TEXT, reasons TEXT);
CREATE INDEX _predictions_by_document ON _predictions (document);
CREATE TABLE _experiments (
	id INTEGER NOT NULL, 
	name TEXT, 
	created_at TEXT NOT NULL, 
	grid TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE _runs (
	id INTEGER NOT NULL, 
	name TEXT, 
	created_at TEXT NOT NULL, 
	model TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	classifier TEXT NOT NULL, 
	options TEXT NOT NULL, 
	decision TEXT, 
	revision INTEGER NOT NULL, 
	documents INTEGER NOT NULL, 
	accuracy DOUBLE NOT NULL, 
	micro_f1 DOUBLE NOT NULL, 
	macro_f1 DOUBLE NOT NULL, 
	accuracy_sd DOUBLE, 
	micro_f1_sd DOUBLE, 
	macro_f1_sd DOUBLE, 
	calibration_error DOUBLE, 
	folds INTEGER, 
	seed BIGINT NOT NULL, 
	fraction DOUBLE NOT NULL, 
	source TEXT, 
	data TEXT NOT NULL, 
	seen_in_training INTEGER NOT NULL, 
	unknown_labels TEXT NOT NULL, 
	versions TEXT NOT NULL, 
	fit_seconds DOUBLE NOT NULL, 
	score_seconds DOUBLE NOT NULL, 
	experiment INTEGER, 
	point TEXT, 
	fingerprint TEXT NOT NULL, group_by TEXT, selection TEXT, test_selection TEXT, repeats INTEGER DEFAULT '1' NOT NULL, accuracy_mean DOUBLE, micro_f1_mean DOUBLE, macro_f1_mean DOUBLE, replay INTEGER, replayed TEXT, mean_confidence DOUBLE, sampling TEXT, policy TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE _run_documents (
	run INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	fold INTEGER NOT NULL, 
	document TEXT NOT NULL, 
	length INTEGER NOT NULL, 
	hash TEXT NOT NULL, 
	label TEXT, 
	confidence DOUBLE, 
	correct INTEGER NOT NULL, words INTEGER, 
	PRIMARY KEY (run, position)
)
 WITHOUT ROWID

;
CREATE TABLE _run_predictions (
	run INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	category TEXT NOT NULL, 
	expected INTEGER NOT NULL, 
	predicted INTEGER NOT NULL, 
	score DOUBLE, 
	confidence DOUBLE, 
	PRIMARY KEY (run, position, category)
)
 WITHOUT ROWID

;
CREATE TABLE _run_metrics (
	run INTEGER NOT NULL, 
	fold INTEGER NOT NULL, 
	category TEXT NOT NULL, 
	support INTEGER NOT NULL, 
	precision DOUBLE NOT NULL, 
	recall DOUBLE NOT NULL, 
	f1 DOUBLE NOT NULL, 
	PRIMARY KEY (run, fold, category)
)
 WITHOUT ROWID

;
CREATE VIEW document_labels AS 
            SELECT d.id AS document, c.name AS category
            FROM _document_labels AS l
            JOIN _documents AS d ON d.number = l.document
            JOIN _categories AS c ON c.id = l.category;
CREATE VIEW categories AS SELECT name, documents FROM _categories;
CREATE VIEW category_profiles AS 
            SELECT c.name AS category, s.unit, s.variant, s.n, g.ngram, g.count, g.documents,
                   CAST(g.count AS double precision) / t.count AS frequency
            FROM _counts AS g
            JOIN _schemes AS s ON s.id = g.scheme
            JOIN _categories AS c ON c.id = g.category
            JOIN _totals AS t ON t.scheme = g.scheme AND t.category = g.category
            WHERE g.scheme IN (SELECT id FROM _schemes);
CREATE VIEW document_profiles AS 
            SELECT d.id AS document, s.unit, s.variant, s.n, json_extract(e.value, '$[0]') AS ngram, json_extract(e.value, '$[1]') AS count,
                   CAST(json_extract(e.value, '$[1]') AS double precision) / p.total AS frequency, e.key AS rank
            FROM _document_profiles AS p
            JOIN _documents AS d ON d.number = p.document
            JOIN _schemes AS s ON s.id = p.scheme
            CROSS JOIN json_each(p.ngrams) AS e;
CREATE VIEW run_predictions AS 
            SELECT p.run, d.fold, d.document, p.category, p.expected, p.predicted, p.score, p.confidence
            FROM _run_predictions AS p
            JOIN _run_documents AS d ON d.run = p.run AND d.position = p.position;
CREATE VIEW run_metrics AS SELECT run, fold, category, support, "precision", recall, f1 FROM _run_metrics;
CREATE TABLE _journal (
	revision INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	"before" TEXT, 
	"after" TEXT, 
	PRIMARY KEY (revision, kind, "key")
)
 WITHOUT ROWID

;
CREATE INDEX _journal_by_key ON _journal (kind, "key");
CREATE TABLE _run_slices (
	run INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	value TEXT, 
	documents INTEGER NOT NULL, 
	accuracy DOUBLE NOT NULL, 
	micro_f1 DOUBLE NOT NULL, 
	macro_f1 DOUBLE NOT NULL, 
	PRIMARY KEY (run, position)
);
CREATE TABLE _encoders (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	variant TEXT NOT NULL, 
	version TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE _model_encoders (
	model TEXT NOT NULL, 
	encoder INTEGER NOT NULL, 
	PRIMARY KEY (model, encoder)
);
CREATE TABLE _vectors (
	document INTEGER NOT NULL, 
	encoder INTEGER NOT NULL, 
	vector BLOB NOT NULL, 
	PRIMARY KEY (document, encoder)
);
CREATE VIEW models AS 
            SELECT name, spec, full_spec, CASE WHEN name = default_model THEN 1 ELSE 0 END AS is_default
            FROM _models CROSS JOIN _state;
CREATE VIEW run_slices AS SELECT run, "key", "value", documents, accuracy, micro_f1, macro_f1 FROM _run_slices;
CREATE INDEX _documents_by_hash ON _documents (hash, id) WHERE labels <> '[]';
CREATE INDEX _inbox_by_hash ON _documents (hash, id) WHERE labels = '[]';
CREATE INDEX _documents_by_time ON _documents ("time" DESC, hash, id) WHERE labels <> '[]' AND "time" IS NOT NULL;
CREATE INDEX _documents_by_sampling ON _documents (sampling) WHERE labels <> '[]' AND sampling IS NOT NULL;
CREATE VIEW inbox_labels AS SELECT id AS document, sampling FROM _documents WHERE labels <> '[]' AND sampling IS NOT NULL;
CREATE TABLE _identities (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	folded TEXT, 
	merged INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE _run_periods (
	run INTEGER NOT NULL, 
	first_step INTEGER NOT NULL, 
	last_step INTEGER NOT NULL, 
	first_day TEXT, 
	last_day TEXT, 
	documents INTEGER NOT NULL, 
	accuracy DOUBLE NOT NULL, 
	mean_confidence DOUBLE, 
	overconfidence DOUBLE, 
	PRIMARY KEY (run, first_step)
);
CREATE VIEW run_periods AS SELECT run, first_step, last_step, first_day, last_day, documents, accuracy, mean_confidence, overconfidence FROM _run_periods;
CREATE TABLE _leases (
	document INTEGER NOT NULL, 
	labeller TEXT NOT NULL, 
	expires DOUBLE NOT NULL, 
	PRIMARY KEY (document)
);
CREATE INDEX _revisions_by_request ON _revisions (request) WHERE request IS NOT NULL;
CREATE VIEW thresholds AS SELECT CAST(e.value ->> 1 AS text) AS category, CAST(e.value ->> 2 AS double precision) AS threshold FROM _state AS s CROSS JOIN json_each(s.policy) AS e WHERE e.value ->> 0 = 'threshold';
CREATE VIEW retired_categories AS SELECT CAST(e.value ->> 1 AS text) AS category FROM _state AS s CROSS JOIN json_each(s.policy) AS e WHERE e.value ->> 0 = 'retired';
CREATE VIEW rules AS SELECT CAST(e.value ->> 3 AS integer) AS id, CAST(e.value ->> 4 AS text) AS phrase, CAST(e.value ->> 5 AS text) AS column_name, CAST(e.value ->> 1 AS text) AS category FROM _state AS s CROSS JOIN json_each(s.policy) AS e WHERE e.value ->> 0 = 'rule';
CREATE VIEW revisions AS 
            SELECT id, created_at, command, added, changed, removed, author, source, undoes, datetime(created_at) AS created_at_ts
            FROM _revisions;
CREATE VIEW experiments AS SELECT id, name, created_at, grid, datetime(created_at) AS created_at_ts FROM _experiments;
CREATE VIEW runs AS 
            SELECT id, created_at, model, classifier, options, revision, documents,
                   accuracy, micro_f1, macro_f1, accuracy_sd, micro_f1_sd, macro_f1_sd, calibration_error,
                   name, spec, decision, folds, seed, fraction, source, data, seen_in_training,
                   versions, fit_seconds, score_seconds, experiment, point,
                   accuracy_mean, micro_f1_mean, macro_f1_mean, repeats, group_by, selection, test_selection,
                   replay, replayed, mean_confidence, sampling, policy, datetime(created_at) AS created_at_ts
            FROM _runs;
CREATE VIEW run_documents AS 
            SELECT d.run, d.fold, d.document, d.length, d.hash, d.label, d.confidence, d.correct,
                   d.position / r.replay + 1 AS step
            FROM _run_documents AS d JOIN _runs AS r ON r.id = d.run;
CREATE VIEW label_changes AS 
        SELECT j.revision, d.id AS document, CAST(e.value AS text) AS category, CAST('removed' AS text) AS change
        FROM _journal AS j CROSS JOIN json_each(j."before", '$[6]') AS e
        JOIN _documents AS d ON d.number = CAST(j."before" ->> 0 AS integer)
        WHERE j.kind = 'document' AND j."before" IS NOT NULL UNION ALL 
        SELECT j.revision, d.id AS document, CAST(e.value AS text) AS category, CAST('added' AS text) AS change
        FROM _journal AS j CROSS JOIN json_each(j."after", '$[6]') AS e
        JOIN _documents AS d ON d.number = CAST(j."after" ->> 0 AS integer)
        WHERE j.kind = 'document' AND j."before" IS NOT NULL;
CREATE VIEW documents AS SELECT id, text, source, metadata, added_at, datetime(added_at) AS added_at_ts FROM _documents WHERE labels <> '[]';
CREATE VIEW inbox AS SELECT id, text, source, metadata, added_at, datetime(added_at) AS added_at_ts FROM _documents WHERE labels = '[]';
CREATE VIEW predictions AS SELECT p.document, p.model, p.revision, p.created_at, coalesce(ac.name, a.name) AS category, p.confidence, datetime(created_at) AS created_at_ts FROM _predictions AS p
        LEFT JOIN _identities AS a ON a.id = p.answer LEFT JOIN _categories AS ac ON ac.folded = a.folded
        LEFT JOIN _identities AS g ON g.id = p.guess LEFT JOIN _categories AS gc ON gc.folded = g.folded;
CREATE VIEW latest_predictions AS 
            SELECT p.document, p.model, p.revision, p.created_at, coalesce(ac.name, a.name) AS category, coalesce(gc.name, g.name) AS best_guess, p.confidence, p.abstained, metadata, p.rule, datetime(created_at) AS created_at_ts FROM _predictions AS p
        LEFT JOIN _identities AS a ON a.id = p.answer LEFT JOIN _categories AS ac ON ac.folded = a.folded
        LEFT JOIN _identities AS g ON g.id = p.guess LEFT JOIN _categories AS gc ON gc.folded = g.folded
            WHERE p.place = 0 AND NOT EXISTS (
                SELECT 1 FROM _predictions AS q WHERE q.document = p.document AND q.saved > p.saved);
CREATE VIEW prediction_outcomes AS 
            SELECT p.document, p.model, p.revision, p.created_at, coalesce(ac.name, a.name) AS category, coalesce(gc.name, g.name) AS best_guess, p.confidence, p.abstained,
                   coalesce((SELECT c.name FROM _document_labels AS l JOIN _categories AS c ON c.id = l.category WHERE l.document = d.number AND c.id = gc.id),
                            (SELECT min(c.name) FROM _document_labels AS l JOIN _categories AS c ON c.id = l.category WHERE l.document = d.number)) AS label,
                   d.labelled_at, p.correct, p.guess_correct, datetime(created_at) AS created_at_ts, datetime(labelled_at) AS labelled_at_ts
            FROM _predictions AS p
        LEFT JOIN _identities AS a ON a.id = p.answer LEFT JOIN _categories AS ac ON ac.folded = a.folded
        LEFT JOIN _identities AS g ON g.id = p.guess LEFT JOIN _categories AS gc ON gc.folded = g.folded
            JOIN _documents AS d ON d.id = p.document AND labels <> '[]'
            WHERE p.place = 0 AND p.saved = (
                SELECT min(q.saved) FROM _predictions AS q
                WHERE q.document = p.document AND q.learnt = 0 AND coalesce(q.abstained, '') <> 'empty');
INSERT INTO "_ngstore_version" VALUES('0003');
INSERT INTO "_state" VALUES(0,'',0,0,'{}',0,100,NULL,NULL,lower(hex(randomblob(8))),NULL,NULL,NULL,NULL,NULL,NULL);
