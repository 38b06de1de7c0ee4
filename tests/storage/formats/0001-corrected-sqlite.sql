-- Written by ngstore 0.1.0, for test_migrations.py.
BEGIN TRANSACTION;
CREATE TABLE _absent (
	hash TEXT NOT NULL, 
	labelling TEXT, 
	PRIMARY KEY (hash)
);
INSERT INTO "_absent" VALUES('2c624232cdd221771294dfbb310aca00',NULL);
CREATE TABLE _aliases (
	folded TEXT NOT NULL, 
	target TEXT, 
	PRIMARY KEY (folded)
);
INSERT INTO "_aliases" VALUES('mine',NULL);
INSERT INTO "_aliases" VALUES('space','sky');
CREATE TABLE _cache (
	fingerprint TEXT NOT NULL, 
	part INTEGER NOT NULL, 
	arrays BLOB NOT NULL, 
	PRIMARY KEY (fingerprint, part)
);
CREATE TABLE _categories (
	id INTEGER NOT NULL, 
	folded TEXT NOT NULL, 
	name TEXT NOT NULL, 
	documents INTEGER NOT NULL, 
	spellings TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "_categories" VALUES(2,'sea','sea',5,'{"sea": 5}');
INSERT INTO "_categories" VALUES(4,'sky','sky',3,'{"sky": 3}');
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
INSERT INTO "_counts" VALUES(1,'\</s>',2,5,5);
INSERT INTO "_counts" VALUES(1,'\</s>',4,3,3);
INSERT INTO "_counts" VALUES(1,'\<s>',2,5,5);
INSERT INTO "_counts" VALUES(1,'\<s>',4,3,3);
INSERT INTO "_counts" VALUES(1,'fish',2,2,2);
INSERT INTO "_counts" VALUES(1,'moon',2,1,1);
INSERT INTO "_counts" VALUES(1,'moon',4,2,2);
INSERT INTO "_counts" VALUES(1,'salt',2,2,2);
INSERT INTO "_counts" VALUES(1,'star',2,1,1);
INSERT INTO "_counts" VALUES(1,'star',4,2,2);
INSERT INTO "_counts" VALUES(1,'sun',2,2,2);
INSERT INTO "_counts" VALUES(1,'sun',4,2,2);
INSERT INTO "_counts" VALUES(1,'wave',2,3,3);
CREATE TABLE _document_labels (
	document INTEGER NOT NULL, 
	category INTEGER NOT NULL, 
	PRIMARY KEY (document, category)
)
 WITHOUT ROWID

;
INSERT INTO "_document_labels" VALUES(4,2);
INSERT INTO "_document_labels" VALUES(5,2);
INSERT INTO "_document_labels" VALUES(6,2);
INSERT INTO "_document_labels" VALUES(7,2);
INSERT INTO "_document_labels" VALUES(8,2);
INSERT INTO "_document_labels" VALUES(1,4);
INSERT INTO "_document_labels" VALUES(2,4);
INSERT INTO "_document_labels" VALUES(3,4);
CREATE TABLE _document_profiles (
	document INTEGER NOT NULL, 
	scheme INTEGER NOT NULL, 
	total INTEGER NOT NULL, 
	ngrams TEXT NOT NULL, 
	PRIMARY KEY (document, scheme)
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
	text TEXT NOT NULL, 
	PRIMARY KEY (number)
);
INSERT INTO "_documents" VALUES(1,'0','b6755d7334ae02180d6d2807d2dbe644',8,'LATIN','["sky"]','["space"]',NULL,'export',NULL,NULL,NULL,'sun moon');
INSERT INTO "_documents" VALUES(2,'1','413ab0e824564f1d258afaaa8309b437',9,'LATIN','["sky"]','["space"]',NULL,'export',NULL,NULL,NULL,'moon star');
INSERT INTO "_documents" VALUES(3,'2','64b88c694fd9600e1d9df9e1d659e85e',8,'LATIN','["sky"]','["space"]',NULL,'export',NULL,NULL,NULL,'star sun');
INSERT INTO "_documents" VALUES(4,'3','9687888d8a488a25e722bc066509479c',8,'LATIN','["sea"]','["space"]','2026-12-31T22:24:29.670493+00:00','export',NULL,NULL,NULL,'sun wave');
INSERT INTO "_documents" VALUES(5,'4','330993e5a12ce39c432fccd6182b3a33',9,'LATIN','["sea"]','["sea"]',NULL,'export',NULL,NULL,NULL,'wave fish');
INSERT INTO "_documents" VALUES(6,'5','169bc9e1244f02619049bbf7677d4825',9,'LATIN','["sea"]','["sea"]',NULL,'export',NULL,NULL,NULL,'fish salt');
INSERT INTO "_documents" VALUES(7,'6','2ec263f8a97cb954086cdad6e6fca661',9,'LATIN','["sea"]','["sea"]',NULL,'export',NULL,NULL,NULL,'salt wave');
INSERT INTO "_documents" VALUES(8,'7','d74179073210e2fdc9f3ad9164e50ac7',13,'LATIN','["sea"]','["sea"]',NULL,'export',NULL,NULL,NULL,'moon star sun');
CREATE TABLE _experiments (
	id INTEGER NOT NULL, 
	name TEXT, 
	created_at TEXT NOT NULL, 
	grid TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE _label_changes (
	document INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	category TEXT NOT NULL, 
	change TEXT NOT NULL, 
	PRIMARY KEY (document, revision, category)
);
INSERT INTO "_label_changes" VALUES(4,2,'space','removed');
INSERT INTO "_label_changes" VALUES(4,2,'sea','added');
INSERT INTO "_label_changes" VALUES(1,4,'space','removed');
INSERT INTO "_label_changes" VALUES(1,4,'sky','added');
INSERT INTO "_label_changes" VALUES(2,4,'space','removed');
INSERT INTO "_label_changes" VALUES(2,4,'sky','added');
INSERT INTO "_label_changes" VALUES(3,4,'space','removed');
INSERT INTO "_label_changes" VALUES(3,4,'sky','added');
CREATE TABLE _model_schemes (
	model TEXT NOT NULL, 
	scheme INTEGER NOT NULL, 
	PRIMARY KEY (model, scheme)
);
INSERT INTO "_model_schemes" VALUES('naive-bayes',1);
CREATE TABLE _models (
	name TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	full_spec TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "_models" VALUES('naive-bayes','naive-bayes','naive-bayes:unit=word,order=1,smoothing=laplace,decision=auto,casing=fold,punctuation=true');
CREATE TABLE _ngstore_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT _ngstore_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "_ngstore_version" VALUES('0001');
CREATE TABLE _predictions (
	document TEXT NOT NULL, 
	model TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	created_at TEXT NOT NULL, 
	category TEXT, 
	confidence DOUBLE
);
CREATE TABLE _revisions (
	id INTEGER NOT NULL, 
	created_at TEXT NOT NULL, 
	command TEXT NOT NULL, 
	added INTEGER NOT NULL, 
	changed INTEGER NOT NULL, 
	removed INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "_revisions" VALUES(1,'2026-12-31T22:24:29Z','train',10,0,0);
INSERT INTO "_revisions" VALUES(2,'2026-12-31T22:24:29Z','relabel',0,1,0);
INSERT INTO "_revisions" VALUES(3,'2026-12-31T22:24:29Z','remove',0,0,1);
INSERT INTO "_revisions" VALUES(4,'2026-12-31T22:24:29Z','category rename',0,3,0);
INSERT INTO "_revisions" VALUES(5,'2026-12-31T22:24:29Z','category remove',0,0,1);
CREATE TABLE _run_documents (
	run INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	fold INTEGER NOT NULL, 
	document TEXT NOT NULL, 
	length INTEGER NOT NULL, 
	hash TEXT NOT NULL, 
	label TEXT, 
	confidence DOUBLE, 
	correct INTEGER NOT NULL, 
	PRIMARY KEY (run, position)
)
 WITHOUT ROWID

;
INSERT INTO "_run_documents" VALUES(1,0,1,'7',13,'d74179073210e2fdc9f3ad9164e50ac7','sky',NULL,0);
INSERT INTO "_run_documents" VALUES(1,1,1,'3',8,'9687888d8a488a25e722bc066509479c','sea',NULL,1);
INSERT INTO "_run_documents" VALUES(1,2,1,'2',8,'64b88c694fd9600e1d9df9e1d659e85e','sky',NULL,1);
INSERT INTO "_run_documents" VALUES(1,3,2,'5',9,'169bc9e1244f02619049bbf7677d4825','sea',NULL,1);
INSERT INTO "_run_documents" VALUES(1,4,2,'6',9,'2ec263f8a97cb954086cdad6e6fca661','sea',NULL,1);
INSERT INTO "_run_documents" VALUES(1,5,2,'1',9,'413ab0e824564f1d258afaaa8309b437','sky',NULL,1);
INSERT INTO "_run_documents" VALUES(1,6,3,'4',9,'330993e5a12ce39c432fccd6182b3a33','sea',NULL,1);
INSERT INTO "_run_documents" VALUES(1,7,3,'0',8,'b6755d7334ae02180d6d2807d2dbe644','sea',NULL,0);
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
INSERT INTO "_run_metrics" VALUES(1,1,'sea',2,1.0,0.5,6.66666666666666629659e-01);
INSERT INTO "_run_metrics" VALUES(1,1,'sky',1,0.5,1.0,6.66666666666666629659e-01);
INSERT INTO "_run_metrics" VALUES(1,2,'sea',2,1.0,1.0,1.0);
INSERT INTO "_run_metrics" VALUES(1,2,'sky',1,1.0,1.0,1.0);
INSERT INTO "_run_metrics" VALUES(1,3,'sea',1,0.5,1.0,6.66666666666666629659e-01);
INSERT INTO "_run_metrics" VALUES(1,3,'sky',1,0.0,0.0,0.0);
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
INSERT INTO "_run_predictions" VALUES(1,0,'sea',1,0,-4.54158444380148829111e+00,NULL);
INSERT INTO "_run_predictions" VALUES(1,0,'sky',0,1,-3.42614965061770204712e+00,NULL);
INSERT INTO "_run_predictions" VALUES(1,1,'sea',1,1,-2.83401426770355291395e+00,NULL);
INSERT INTO "_run_predictions" VALUES(1,2,'sky',1,1,-2.75714286965912647175e+00,NULL);
INSERT INTO "_run_predictions" VALUES(1,3,'sea',1,1,-3.01010552675923559462e+00,NULL);
INSERT INTO "_run_predictions" VALUES(1,4,'sea',1,1,-2.83401426770355424622e+00,NULL);
INSERT INTO "_run_predictions" VALUES(1,5,'sky',1,1,-2.66058881954492232324e+00,NULL);
INSERT INTO "_run_predictions" VALUES(1,6,'sea',1,1,-2.66562788853777643538e+00,NULL);
INSERT INTO "_run_predictions" VALUES(1,7,'sea',0,1,-2.66562788853777643538e+00,NULL);
INSERT INTO "_run_predictions" VALUES(1,7,'sky',1,0,-2.83632411570675158074e+00,NULL);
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
	fingerprint TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "_runs" VALUES(1,'folds','2026-12-31T22:24:29Z','naive-bayes','naive-bayes:unit=word,order=1,smoothing=laplace,decision=auto,casing=fold,punctuation=true','naive-bayes','{"unit": "word", "order": 1, "casing": "fold", "decision": "best", "smoothing": "laplace", "punctuation": true}','best',5,8,7.22222222222222209886e-01,7.22222222222222209886e-01,6.66666666666666629659e-01,2.54587538608657792948e-01,2.54587538608657792948e-01,3.3333333333333337034e-01,NULL,3,0,1.0,NULL,'df0ada28f8aa1ee2',0,'[]','{"numpy": "2.4.6", "python": "3.11.7", "unit word": {"code": "0f8885645133", "package": "ngstore", "version": "0.1.0"}, "smoother laplace": {"code": "5a4141d67cbf", "package": "ngstore", "version": "0.1.0"}, "classifier naive-bayes": {"code": "77b09dc7d8f1", "package": "ngstore", "version": "0.1.0"}}',2.80758500048250425606e-03,9.44948999858752358704e-04,NULL,NULL,'');
CREATE TABLE _schemes (
	id INTEGER NOT NULL, 
	unit TEXT NOT NULL, 
	variant TEXT NOT NULL, 
	n INTEGER NOT NULL, 
	version TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "_schemes" VALUES(1,'word','boundaries',1,'1, Unicode 14.0.0');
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
);
INSERT INTO "_state" VALUES(5,'a2e9861a48b7f5e31d7933fb',8,0,'{"LATIN": 8}',1,0,'naive-bayes',NULL);
CREATE TABLE _totals (
	scheme INTEGER NOT NULL, 
	category INTEGER NOT NULL, 
	count BIGINT NOT NULL, 
	documents BIGINT NOT NULL, 
	PRIMARY KEY (scheme, category)
)
 WITHOUT ROWID

;
INSERT INTO "_totals" VALUES(1,2,21,21);
INSERT INTO "_totals" VALUES(1,4,12,12);
CREATE INDEX _documents_by_hash ON _documents (hash, id);
CREATE UNIQUE INDEX _documents_by_id ON _documents (id);
CREATE INDEX _documents_by_source ON _documents (source);
CREATE UNIQUE INDEX _categories_by_folded ON _categories (folded);
CREATE INDEX _document_labels_by_category ON _document_labels (category);
CREATE INDEX _predictions_by_document ON _predictions (document);
CREATE VIEW documents AS SELECT id, text, source, metadata AS metadata FROM _documents;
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
CREATE VIEW revisions AS SELECT id, created_at, command, added, changed, removed FROM _revisions;
CREATE VIEW label_changes AS 
            SELECT l.revision, d.id AS document, l.category, l.change
            FROM _label_changes AS l
            JOIN _documents AS d ON d.number = l.document;
CREATE VIEW predictions AS SELECT document, model, revision, created_at, category, confidence FROM _predictions;
CREATE VIEW experiments AS SELECT id, name, created_at, grid FROM _experiments;
CREATE VIEW runs AS 
            SELECT id, created_at, model, classifier, options AS options, revision, documents,
                   accuracy, micro_f1, macro_f1, accuracy_sd, micro_f1_sd, macro_f1_sd, calibration_error,
                   name, spec, decision, folds, seed, fraction, source, data, seen_in_training,
                   versions AS versions, fit_seconds, score_seconds,
                   experiment, point AS point
            FROM _runs;
CREATE VIEW run_documents AS 
            SELECT run, fold, document, length, hash, label, confidence, correct FROM _run_documents;
CREATE VIEW run_predictions AS 
            SELECT p.run, d.fold, d.document, p.category, p.expected, p.predicted, p.score, p.confidence
            FROM _run_predictions AS p
            JOIN _run_documents AS d ON d.run = p.run AND d.position = p.position;
CREATE VIEW run_metrics AS SELECT run, fold, category, support, "precision", recall, f1 FROM _run_metrics;
COMMIT;
