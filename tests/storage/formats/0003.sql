BEGIN TRANSACTION;
CREATE TABLE _absent (
	hash TEXT NOT NULL, 
	labelling TEXT, copied_from TEXT, 
	PRIMARY KEY (hash)
);
INSERT INTO "_absent" VALUES('4b227777d4dd1fc61c6f884f48641d02',NULL,NULL);
CREATE TABLE _aliases (
	folded TEXT NOT NULL, 
	target TEXT, copied_from TEXT, 
	PRIMARY KEY (folded)
);
INSERT INTO "_aliases" VALUES('space','sky',NULL);
CREATE TABLE _cache (
	fingerprint TEXT NOT NULL, 
	part INTEGER NOT NULL, 
	arrays BLOB NOT NULL, 
	PRIMARY KEY (fingerprint, part)
);
INSERT INTO "_cache" VALUES('calibration c8ea7e7709dc a0e1288f495f31a4300149d2f6fe744e False',0,X'7B7D0A');
CREATE TABLE _categories (
	id INTEGER NOT NULL, 
	folded TEXT NOT NULL, 
	name TEXT NOT NULL, 
	documents INTEGER NOT NULL, 
	spellings TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "_categories" VALUES(2,'sea','sea',2,'{"sea": 2}');
INSERT INTO "_categories" VALUES(3,'sky','sky',2,'{"sky": 2}');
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
INSERT INTO "_counts" VALUES(1,'gull',2,1,1);
INSERT INTO "_counts" VALUES(1,'gull',3,1,1);
INSERT INTO "_counts" VALUES(1,'moon',3,1,1);
INSERT INTO "_counts" VALUES(1,'wave',2,1,1);
INSERT INTO "_counts" VALUES(3,' gull',2,1,1);
INSERT INTO "_counts" VALUES(3,' gull',3,1,1);
INSERT INTO "_counts" VALUES(3,' moon',3,1,1);
INSERT INTO "_counts" VALUES(3,' wave',2,1,1);
INSERT INTO "_counts" VALUES(3,'gull ',2,1,1);
INSERT INTO "_counts" VALUES(3,'gull ',3,1,1);
INSERT INTO "_counts" VALUES(3,'moon ',3,1,1);
INSERT INTO "_counts" VALUES(3,'wave ',2,1,1);
INSERT INTO "_counts" VALUES(4,'ave',2,1,1);
INSERT INTO "_counts" VALUES(4,'gul',2,1,1);
INSERT INTO "_counts" VALUES(4,'gul',3,1,1);
INSERT INTO "_counts" VALUES(4,'moo',3,1,1);
INSERT INTO "_counts" VALUES(4,'oon',3,1,1);
INSERT INTO "_counts" VALUES(4,'ull',2,1,1);
INSERT INTO "_counts" VALUES(4,'ull',3,1,1);
INSERT INTO "_counts" VALUES(4,'wav',2,1,1);
CREATE TABLE _document_labels (
	document INTEGER NOT NULL, 
	category INTEGER NOT NULL, 
	PRIMARY KEY (document, category)
)
 WITHOUT ROWID

;
INSERT INTO "_document_labels" VALUES(2,2);
INSERT INTO "_document_labels" VALUES(3,2);
INSERT INTO "_document_labels" VALUES(1,3);
INSERT INTO "_document_labels" VALUES(3,3);
CREATE TABLE _document_profiles (
	document INTEGER NOT NULL, 
	scheme INTEGER NOT NULL, 
	total INTEGER NOT NULL, 
	ngrams TEXT NOT NULL, 
	PRIMARY KEY (document, scheme)
);
INSERT INTO "_document_profiles" VALUES(1,3,2,'[[" moon",1],["moon ",1]]');
INSERT INTO "_document_profiles" VALUES(2,3,2,'[[" wave",1],["wave ",1]]');
INSERT INTO "_document_profiles" VALUES(3,3,2,'[[" gull",1],["gull ",1]]');
INSERT INTO "_document_profiles" VALUES(1,1,1,'[["moon",1]]');
INSERT INTO "_document_profiles" VALUES(2,1,1,'[["wave",1]]');
INSERT INTO "_document_profiles" VALUES(3,1,1,'[["gull",1]]');
INSERT INTO "_document_profiles" VALUES(1,4,2,'[["moo",1],["oon",1]]');
INSERT INTO "_document_profiles" VALUES(2,4,2,'[["ave",1],["wav",1]]');
INSERT INTO "_document_profiles" VALUES(3,4,2,'[["gul",1],["ull",1]]');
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
INSERT INTO "_documents" VALUES(1,'1','9e78b43ea00edcac8299e0cc8df7f6f9',4,'LATIN','["sky"]','["space"]',NULL,'sample',NULL,'{"day": 1}',NULL,'moon',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "_documents" VALUES(2,'2','4b125ec99a74470517f9f51ac1a70eaf',4,'LATIN','["sea"]','["sea"]',NULL,'sample',NULL,NULL,NULL,'wave',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "_documents" VALUES(3,'3','88c3ca2873f81c93b4471f937a3638f2',4,'LATIN','["sea", "sky"]','["sea"]','2026-12-31T17:18:19.099730+00:00','sample',NULL,NULL,NULL,'gull',NULL,NULL,NULL,NULL,NULL,1,NULL,NULL,NULL);
CREATE TABLE _encoders (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	variant TEXT NOT NULL, 
	version TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE _experiments (
	id INTEGER NOT NULL, 
	name TEXT, 
	created_at TEXT NOT NULL, 
	grid TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE _identities (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	folded TEXT, 
	merged INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "_identities" VALUES(1,'sky','sky',0);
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
INSERT INTO "_journal" VALUES(2,'document','6b86b273ff34fce19d6b804eff5a3f57','[1, null, null, null, false, [], ["space"]]','[1, null, null, null, false, [], ["sky"]]');
INSERT INTO "_journal" VALUES(3,'document','4e07408562bedb8b60ce05c1decfe3ad','[3, null, null, null, false, [], []]','[3, null, null, null, false, [], ["sky"]]');
CREATE TABLE _leases (
	document INTEGER NOT NULL, 
	labeller TEXT NOT NULL, 
	expires DOUBLE NOT NULL, 
	PRIMARY KEY (document)
);
CREATE TABLE _model_encoders (
	model TEXT NOT NULL, 
	encoder INTEGER NOT NULL, 
	PRIMARY KEY (model, encoder)
);
CREATE TABLE _model_schemes (
	model TEXT NOT NULL, 
	scheme INTEGER NOT NULL, 
	PRIMARY KEY (model, scheme)
);
INSERT INTO "_model_schemes" VALUES('weighted',1);
INSERT INTO "_model_schemes" VALUES('weighted',2);
INSERT INTO "_model_schemes" VALUES('weighted',3);
INSERT INTO "_model_schemes" VALUES('bytes',4);
CREATE TABLE _models (
	name TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	full_spec TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "_models" VALUES('weighted','weighted','weighted:unit=word,words=2,char_unit=char,chars=5,char_weight=0.5,focus=1.5,shrink=10,power=0.25,balance=0.1,decision=auto,casing=fold,punctuation=true,edges=true');
INSERT INTO "_models" VALUES('bytes','profile:n=3','profile:unit=byte,n=3,length=auto,measure=keselj,pad=true,decision=auto');
CREATE TABLE _ngstore_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT _ngstore_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "_ngstore_version" VALUES('0003');
CREATE TABLE _predictions (
	document TEXT NOT NULL, 
	model TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	created_at TEXT NOT NULL, 
	confidence DOUBLE
, saved INTEGER, place INTEGER, abstained TEXT, source TEXT, metadata TEXT, answer INTEGER, guess INTEGER, is_parent INTEGER, learnt INTEGER, correct INTEGER, guess_correct INTEGER, rule INTEGER, runner_up INTEGER, hash TEXT, reasons TEXT);
INSERT INTO "_predictions" VALUES('9e78b43ea00edcac8299','weighted',4,'2026-12-31T17:18:19Z',NULL,-1,0,NULL,NULL,NULL,1,1,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE _revisions (
	id INTEGER NOT NULL, 
	created_at TEXT NOT NULL, 
	command TEXT NOT NULL, 
	added INTEGER NOT NULL, 
	changed INTEGER NOT NULL, 
	removed INTEGER NOT NULL, author TEXT, source TEXT, undoes INTEGER, stamp TEXT, erased INTEGER, request TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "_revisions" VALUES(1,'2026-12-31T17:18:19Z','train',4,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "_revisions" VALUES(2,'2026-12-31T17:18:19Z','category rename',0,1,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "_revisions" VALUES(3,'2026-12-31T17:18:19Z','relabel',0,1,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "_revisions" VALUES(4,'2026-12-31T17:18:19Z','remove',0,0,1,NULL,NULL,NULL,'742887135bde1b43e6e28f25',NULL,NULL);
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
INSERT INTO "_run_documents" VALUES(1,0,0,'t',8,'7bcd0f182d906d8e5c1dfbe656720d51','sky',NULL,1,NULL);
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
INSERT INTO "_run_metrics" VALUES(1,0,'sky',1,1.0,1.0,1.0);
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
INSERT INTO "_run_predictions" VALUES(1,0,'sky',1,1,1.69642362097601362425e-01,NULL);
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
INSERT INTO "_runs" VALUES(1,'first','2026-12-31T17:18:19Z','weighted','weighted:unit=word,words=2,char_unit=char,chars=5,char_weight=0.5,focus=1.5,shrink=10,power=0.25,balance=0.1,decision=auto,casing=fold,punctuation=true,edges=true','weighted','{"unit": "word", "chars": 5, "edges": true, "focus": 1.5, "power": 0.25, "words": 2, "casing": "fold", "shrink": 10.0, "balance": 0.1, "decision": "best", "char_unit": "char", "char_weight": 0.5, "punctuation": true}','best',4,1,1.0,1.0,1.0,NULL,NULL,NULL,NULL,NULL,0,1.0,NULL,'6b603d53bbd4cee6',0,'[]','{"numpy": "2.4.6", "python": "3.11.7", "unit char": {"code": "0f8885645133", "package": "ngstore", "version": "0.1.0"}, "unit word": {"code": "0f8885645133", "package": "ngstore", "version": "0.1.0"}, "classifier weighted": {"code": "27c9e1bc1f20", "package": "ngstore", "version": "0.1.0"}}',3.65669799975876230746e-03,3.968070999690098688e-03,NULL,NULL,'',NULL,NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE _schemes (
	id INTEGER NOT NULL, 
	unit TEXT NOT NULL, 
	variant TEXT NOT NULL, 
	n INTEGER NOT NULL, 
	version TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "_schemes" VALUES(1,'word','',1,'1, Unicode 14.0.0');
INSERT INTO "_schemes" VALUES(2,'word','',2,'1, Unicode 14.0.0');
INSERT INTO "_schemes" VALUES(3,'char','',5,'1, Unicode 14.0.0');
INSERT INTO "_schemes" VALUES(4,'byte','',3,'1');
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
INSERT INTO "_state" VALUES(4,'742887135bde1b43e6e28f25',3,1,'{"LATIN": 3}',1,100,'weighted',NULL,'878ed9b4dd53cabc',NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE _totals (
	scheme INTEGER NOT NULL, 
	category INTEGER NOT NULL, 
	count BIGINT NOT NULL, 
	documents BIGINT NOT NULL, 
	PRIMARY KEY (scheme, category)
)
 WITHOUT ROWID

;
INSERT INTO "_totals" VALUES(1,2,2,2);
INSERT INTO "_totals" VALUES(1,3,2,2);
INSERT INTO "_totals" VALUES(3,2,4,4);
INSERT INTO "_totals" VALUES(3,3,4,4);
INSERT INTO "_totals" VALUES(4,2,4,4);
INSERT INTO "_totals" VALUES(4,3,4,4);
CREATE TABLE _vectors (
	document INTEGER NOT NULL, 
	encoder INTEGER NOT NULL, 
	vector BLOB NOT NULL, 
	PRIMARY KEY (document, encoder)
);
CREATE UNIQUE INDEX _documents_by_id ON _documents (id);
CREATE INDEX _documents_by_source ON _documents (source);
CREATE UNIQUE INDEX _categories_by_folded ON _categories (folded);
CREATE INDEX _document_labels_by_category ON _document_labels (category);
CREATE INDEX _predictions_by_document ON _predictions (document);
CREATE INDEX _journal_by_key ON _journal (kind, "key");
CREATE INDEX _documents_by_hash ON _documents (hash, id) WHERE labels <> '[]';
CREATE INDEX _inbox_by_hash ON _documents (hash, id) WHERE labels = '[]';
CREATE INDEX _documents_by_time ON _documents ("time" DESC, hash, id) WHERE labels <> '[]' AND "time" IS NOT NULL;
CREATE INDEX _documents_by_sampling ON _documents (sampling) WHERE labels <> '[]' AND sampling IS NOT NULL;
CREATE INDEX _revisions_by_request ON _revisions (request) WHERE request IS NOT NULL;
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
CREATE VIEW models AS 
            SELECT name, spec, full_spec, CASE WHEN name = default_model THEN 1 ELSE 0 END AS is_default
            FROM _models CROSS JOIN _state;
CREATE VIEW run_slices AS SELECT run, "key", "value", documents, accuracy, micro_f1, macro_f1 FROM _run_slices;
CREATE VIEW inbox_labels AS SELECT id AS document, sampling FROM _documents WHERE labels <> '[]' AND sampling IS NOT NULL;
CREATE VIEW run_periods AS SELECT run, first_step, last_step, first_day, last_day, documents, accuracy, mean_confidence, overconfidence FROM _run_periods;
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
COMMIT;
