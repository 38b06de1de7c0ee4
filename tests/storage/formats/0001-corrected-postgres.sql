-- Written by ngstore 0.1.0, for test_migrations.py.
CREATE SCHEMA released;
CREATE TABLE released._absent (
    hash text NOT NULL COLLATE pg_catalog."C",
    labelling text
);
CREATE TABLE released._aliases (
    folded text NOT NULL COLLATE pg_catalog."C",
    target text
);
CREATE TABLE released._cache (
    fingerprint text NOT NULL COLLATE pg_catalog."C",
    part integer NOT NULL,
    arrays bytea NOT NULL
);
ALTER TABLE ONLY released._cache ALTER COLUMN arrays SET STATISTICS 0;
CREATE TABLE released._categories (
    id integer NOT NULL,
    folded text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    documents integer NOT NULL,
    spellings text NOT NULL
);
CREATE TABLE released._counts (
    scheme integer NOT NULL,
    ngram text NOT NULL COLLATE pg_catalog."C",
    category integer NOT NULL,
    count bigint NOT NULL,
    documents integer NOT NULL
);
ALTER TABLE ONLY released._counts ALTER COLUMN ngram SET STATISTICS 0;
CREATE TABLE released._document_labels (
    document integer NOT NULL,
    category integer NOT NULL
);
CREATE TABLE released._document_profiles (
    document integer NOT NULL,
    scheme integer NOT NULL,
    total integer NOT NULL,
    ngrams text NOT NULL
);
ALTER TABLE ONLY released._document_profiles ALTER COLUMN ngrams SET STATISTICS 0;
CREATE TABLE released._documents (
    number integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    hash text NOT NULL COLLATE pg_catalog."C",
    length integer NOT NULL,
    scripts text NOT NULL,
    labels text NOT NULL,
    imported text NOT NULL,
    corrected text,
    source text COLLATE pg_catalog."C",
    path text COLLATE pg_catalog."C",
    metadata text,
    exact bytea,
    text text NOT NULL
);
ALTER TABLE ONLY released._documents ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY released._documents ALTER COLUMN hash SET STATISTICS 0;
ALTER TABLE ONLY released._documents ALTER COLUMN path SET STATISTICS 0;
ALTER TABLE ONLY released._documents ALTER COLUMN metadata SET STATISTICS 0;
ALTER TABLE ONLY released._documents ALTER COLUMN exact SET STATISTICS 0;
ALTER TABLE ONLY released._documents ALTER COLUMN text SET STATISTICS 0;
CREATE TABLE released._experiments (
    id integer NOT NULL,
    name text COLLATE pg_catalog."C",
    created_at text NOT NULL,
    grid text NOT NULL,
    fingerprint text NOT NULL
);
CREATE TABLE released._label_changes (
    document integer NOT NULL,
    revision integer NOT NULL,
    category text NOT NULL COLLATE pg_catalog."C",
    change text NOT NULL
);
CREATE TABLE released._model_schemes (
    model text NOT NULL COLLATE pg_catalog."C",
    scheme integer NOT NULL
);
CREATE TABLE released._models (
    name text NOT NULL COLLATE pg_catalog."C",
    spec text NOT NULL,
    full_spec text NOT NULL
);
CREATE TABLE released._ngstore_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE released._predictions (
    document text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL COLLATE pg_catalog."C",
    revision integer NOT NULL,
    created_at text NOT NULL,
    category text COLLATE pg_catalog."C",
    confidence double precision
);
ALTER TABLE ONLY released._predictions ALTER COLUMN document SET STATISTICS 0;
CREATE TABLE released._revisions (
    id integer NOT NULL,
    created_at text NOT NULL,
    command text NOT NULL,
    added integer NOT NULL,
    changed integer NOT NULL,
    removed integer NOT NULL
);
CREATE TABLE released._run_documents (
    run integer NOT NULL,
    "position" integer NOT NULL,
    fold integer NOT NULL,
    document text NOT NULL COLLATE pg_catalog."C",
    length integer NOT NULL,
    hash text NOT NULL,
    label text COLLATE pg_catalog."C",
    confidence double precision,
    correct integer NOT NULL
);
CREATE TABLE released._run_metrics (
    run integer NOT NULL,
    fold integer NOT NULL,
    category text NOT NULL COLLATE pg_catalog."C",
    support integer NOT NULL,
    "precision" double precision NOT NULL,
    recall double precision NOT NULL,
    f1 double precision NOT NULL
);
CREATE TABLE released._run_predictions (
    run integer NOT NULL,
    "position" integer NOT NULL,
    category text NOT NULL COLLATE pg_catalog."C",
    expected integer NOT NULL,
    predicted integer NOT NULL,
    score double precision,
    confidence double precision
);
CREATE TABLE released._runs (
    id integer NOT NULL,
    name text COLLATE pg_catalog."C",
    created_at text NOT NULL,
    model text NOT NULL COLLATE pg_catalog."C",
    spec text NOT NULL,
    classifier text NOT NULL COLLATE pg_catalog."C",
    options text NOT NULL,
    decision text,
    revision integer NOT NULL,
    documents integer NOT NULL,
    accuracy double precision NOT NULL,
    micro_f1 double precision NOT NULL,
    macro_f1 double precision NOT NULL,
    accuracy_sd double precision,
    micro_f1_sd double precision,
    macro_f1_sd double precision,
    calibration_error double precision,
    folds integer,
    seed bigint NOT NULL,
    fraction double precision NOT NULL,
    source text,
    data text NOT NULL,
    seen_in_training integer NOT NULL,
    unknown_labels text NOT NULL,
    versions text NOT NULL,
    fit_seconds double precision NOT NULL,
    score_seconds double precision NOT NULL,
    experiment integer,
    point text,
    fingerprint text NOT NULL
);
CREATE TABLE released._schemes (
    id integer NOT NULL,
    unit text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL COLLATE pg_catalog."C",
    n integer NOT NULL,
    version text NOT NULL
);
CREATE TABLE released._state (
    revision integer NOT NULL,
    stamp text NOT NULL,
    documents integer NOT NULL,
    several integer NOT NULL,
    scripts text NOT NULL,
    last_run integer NOT NULL,
    profile_length integer,
    default_model text,
    label_column text
);
CREATE TABLE released._totals (
    scheme integer NOT NULL,
    category integer NOT NULL,
    count bigint NOT NULL,
    documents bigint NOT NULL
);
CREATE VIEW released.categories AS
 SELECT _categories.name,
    _categories.documents
   FROM released._categories;
CREATE VIEW released.category_profiles AS
 SELECT c.name AS category,
    s.unit,
    s.variant,
    s.n,
    g.ngram,
    g.count,
    g.documents,
    ((g.count)::double precision / (t.count)::double precision) AS frequency
   FROM (((released._counts g
     JOIN released._schemes s ON ((s.id = g.scheme)))
     JOIN released._categories c ON ((c.id = g.category)))
     JOIN released._totals t ON (((t.scheme = g.scheme) AND (t.category = g.category))))
  WHERE (g.scheme = ANY (ARRAY( SELECT _schemes.id
           FROM released._schemes)));
CREATE VIEW released.document_labels AS
 SELECT d.id AS document,
    c.name AS category
   FROM ((released._document_labels l
     JOIN released._documents d ON ((d.number = l.document)))
     JOIN released._categories c ON ((c.id = l.category)));
CREATE VIEW released.document_profiles AS
 SELECT d.id AS document,
    s.unit,
    s.variant,
    s.n,
    ((e.pair ->> 0) COLLATE "C") AS ngram,
    ((e.pair ->> 1))::bigint AS count,
    ((((e.pair ->> 1))::bigint)::double precision / (p.total)::double precision) AS frequency,
    (e.place - 1) AS rank
   FROM (((released._document_profiles p
     JOIN released._documents d ON ((d.number = p.document)))
     JOIN released._schemes s ON ((s.id = p.scheme)))
     CROSS JOIN LATERAL json_array_elements((p.ngrams)::json) WITH ORDINALITY e(pair, place));
CREATE VIEW released.documents AS
 SELECT _documents.id,
    _documents.text,
    _documents.source,
    (_documents.metadata)::jsonb AS metadata
   FROM released._documents;
CREATE VIEW released.experiments AS
 SELECT _experiments.id,
    _experiments.name,
    _experiments.created_at,
    _experiments.grid
   FROM released._experiments;
CREATE VIEW released.label_changes AS
 SELECT l.revision,
    d.id AS document,
    l.category,
    l.change
   FROM (released._label_changes l
     JOIN released._documents d ON ((d.number = l.document)));
CREATE VIEW released.predictions AS
 SELECT _predictions.document,
    _predictions.model,
    _predictions.revision,
    _predictions.created_at,
    _predictions.category,
    _predictions.confidence
   FROM released._predictions;
CREATE VIEW released.revisions AS
 SELECT _revisions.id,
    _revisions.created_at,
    _revisions.command,
    _revisions.added,
    _revisions.changed,
    _revisions.removed
   FROM released._revisions;
CREATE VIEW released.run_documents AS
 SELECT _run_documents.run,
    _run_documents.fold,
    _run_documents.document,
    _run_documents.length,
    _run_documents.hash,
    _run_documents.label,
    _run_documents.confidence,
    _run_documents.correct
   FROM released._run_documents;
CREATE VIEW released.run_metrics AS
 SELECT _run_metrics.run,
    _run_metrics.fold,
    _run_metrics.category,
    _run_metrics.support,
    _run_metrics."precision",
    _run_metrics.recall,
    _run_metrics.f1
   FROM released._run_metrics;
CREATE VIEW released.run_predictions AS
 SELECT p.run,
    d.fold,
    d.document,
    p.category,
    p.expected,
    p.predicted,
    p.score,
    p.confidence
   FROM (released._run_predictions p
     JOIN released._run_documents d ON (((d.run = p.run) AND (d."position" = p."position"))));
CREATE VIEW released.runs AS
 SELECT _runs.id,
    _runs.created_at,
    _runs.model,
    _runs.classifier,
    (_runs.options)::jsonb AS options,
    _runs.revision,
    _runs.documents,
    _runs.accuracy,
    _runs.micro_f1,
    _runs.macro_f1,
    _runs.accuracy_sd,
    _runs.micro_f1_sd,
    _runs.macro_f1_sd,
    _runs.calibration_error,
    _runs.name,
    _runs.spec,
    _runs.decision,
    _runs.folds,
    _runs.seed,
    _runs.fraction,
    _runs.source,
    _runs.data,
    _runs.seen_in_training,
    (_runs.versions)::jsonb AS versions,
    _runs.fit_seconds,
    _runs.score_seconds,
    _runs.experiment,
    (_runs.point)::jsonb AS point
   FROM released._runs;
INSERT INTO released._absent VALUES
	('2c624232cdd221771294dfbb310aca00', NULL);
INSERT INTO released._aliases VALUES
	('mine', NULL),
	('space', 'sky');
INSERT INTO released._categories VALUES
	(2, 'sea', 'sea', 5, '{"sea": 5}'),
	(4, 'sky', 'sky', 3, '{"sky": 3}');
INSERT INTO released._counts VALUES
	(1, 'fish', 2, 2, 2),
	(1, 'moon', 2, 1, 1),
	(1, 'star', 2, 1, 1),
	(1, 'sun', 2, 2, 2),
	(1, 'wave', 2, 3, 3),
	(1, 'salt', 2, 2, 2),
	(1, '\<s>', 2, 5, 5),
	(1, '\</s>', 2, 5, 5),
	(1, 'moon', 4, 2, 2),
	(1, 'star', 4, 2, 2),
	(1, 'sun', 4, 2, 2),
	(1, '\<s>', 4, 3, 3),
	(1, '\</s>', 4, 3, 3);
INSERT INTO released._document_labels VALUES
	(5, 2),
	(6, 2),
	(7, 2),
	(8, 2),
	(4, 2),
	(1, 4),
	(2, 4),
	(3, 4);
INSERT INTO released._documents VALUES
	(5, '4', '330993e5a12ce39c432fccd6182b3a33', 9, 'LATIN', '["sea"]', '["sea"]', NULL, 'export', NULL, NULL, NULL, 'wave fish'),
	(6, '5', '169bc9e1244f02619049bbf7677d4825', 9, 'LATIN', '["sea"]', '["sea"]', NULL, 'export', NULL, NULL, NULL, 'fish salt'),
	(7, '6', '2ec263f8a97cb954086cdad6e6fca661', 9, 'LATIN', '["sea"]', '["sea"]', NULL, 'export', NULL, NULL, NULL, 'salt wave'),
	(8, '7', 'd74179073210e2fdc9f3ad9164e50ac7', 13, 'LATIN', '["sea"]', '["sea"]', NULL, 'export', NULL, NULL, NULL, 'moon star sun'),
	(4, '3', '9687888d8a488a25e722bc066509479c', 8, 'LATIN', '["sea"]', '["space"]', '2026-12-31T22:24:30.647656+00:00', 'export', NULL, NULL, NULL, 'sun wave'),
	(1, '0', 'b6755d7334ae02180d6d2807d2dbe644', 8, 'LATIN', '["sky"]', '["space"]', NULL, 'export', NULL, NULL, NULL, 'sun moon'),
	(2, '1', '413ab0e824564f1d258afaaa8309b437', 9, 'LATIN', '["sky"]', '["space"]', NULL, 'export', NULL, NULL, NULL, 'moon star'),
	(3, '2', '64b88c694fd9600e1d9df9e1d659e85e', 8, 'LATIN', '["sky"]', '["space"]', NULL, 'export', NULL, NULL, NULL, 'star sun');
INSERT INTO released._label_changes VALUES
	(4, 2, 'space', 'removed'),
	(4, 2, 'sea', 'added'),
	(1, 4, 'space', 'removed'),
	(1, 4, 'sky', 'added'),
	(2, 4, 'space', 'removed'),
	(2, 4, 'sky', 'added'),
	(3, 4, 'space', 'removed'),
	(3, 4, 'sky', 'added');
INSERT INTO released._model_schemes VALUES
	('naive-bayes', 1);
INSERT INTO released._models VALUES
	('naive-bayes', 'naive-bayes', 'naive-bayes:unit=word,order=1,smoothing=laplace,decision=auto,casing=fold,punctuation=true');
INSERT INTO released._ngstore_version VALUES
	('0001');
INSERT INTO released._revisions VALUES
	(1, '2026-12-31T22:24:30Z', 'train', 10, 0, 0),
	(2, '2026-12-31T22:24:30Z', 'relabel', 0, 1, 0),
	(3, '2026-12-31T22:24:30Z', 'remove', 0, 0, 1),
	(4, '2026-12-31T22:24:30Z', 'category rename', 0, 3, 0),
	(5, '2026-12-31T22:24:30Z', 'category remove', 0, 0, 1);
INSERT INTO released._run_documents VALUES
	(1, 0, 1, '7', 13, 'd74179073210e2fdc9f3ad9164e50ac7', 'sky', NULL, 0),
	(1, 1, 1, '3', 8, '9687888d8a488a25e722bc066509479c', 'sea', NULL, 1),
	(1, 2, 1, '2', 8, '64b88c694fd9600e1d9df9e1d659e85e', 'sky', NULL, 1),
	(1, 3, 2, '5', 9, '169bc9e1244f02619049bbf7677d4825', 'sea', NULL, 1),
	(1, 4, 2, '6', 9, '2ec263f8a97cb954086cdad6e6fca661', 'sea', NULL, 1),
	(1, 5, 2, '1', 9, '413ab0e824564f1d258afaaa8309b437', 'sky', NULL, 1),
	(1, 6, 3, '4', 9, '330993e5a12ce39c432fccd6182b3a33', 'sea', NULL, 1),
	(1, 7, 3, '0', 8, 'b6755d7334ae02180d6d2807d2dbe644', 'sea', NULL, 0);
INSERT INTO released._run_metrics VALUES
	(1, 1, 'sea', 2, 1, 0.5, 0.6666666666666666),
	(1, 1, 'sky', 1, 0.5, 1, 0.6666666666666666),
	(1, 2, 'sea', 2, 1, 1, 1),
	(1, 2, 'sky', 1, 1, 1, 1),
	(1, 3, 'sea', 1, 0.5, 1, 0.6666666666666666),
	(1, 3, 'sky', 1, 0, 0, 0);
INSERT INTO released._run_predictions VALUES
	(1, 0, 'sea', 1, 0, -4.541584443801488, NULL),
	(1, 0, 'sky', 0, 1, -3.426149650617702, NULL),
	(1, 1, 'sea', 1, 1, -2.834014267703553, NULL),
	(1, 2, 'sky', 1, 1, -2.7571428696591265, NULL),
	(1, 3, 'sea', 1, 1, -3.0101055267592356, NULL),
	(1, 4, 'sea', 1, 1, -2.8340142677035542, NULL),
	(1, 5, 'sky', 1, 1, -2.6605888195449223, NULL),
	(1, 6, 'sea', 1, 1, -2.6656278885377764, NULL),
	(1, 7, 'sea', 0, 1, -2.6656278885377764, NULL),
	(1, 7, 'sky', 1, 0, -2.8363241157067516, NULL);
INSERT INTO released._runs VALUES
	(1, 'folds', '2026-12-31T22:24:30Z', 'naive-bayes', 'naive-bayes:unit=word,order=1,smoothing=laplace,decision=auto,casing=fold,punctuation=true', 'naive-bayes', '{"unit": "word", "order": 1, "casing": "fold", "decision": "best", "smoothing": "laplace", "punctuation": true}', 'best', 5, 8, 0.7222222222222222, 0.7222222222222222, 0.6666666666666666, 0.2545875386086578, 0.2545875386086578, 0.33333333333333337, NULL, 3, 0, 1, NULL, 'df0ada28f8aa1ee2', 0, '[]', '{"numpy": "2.4.6", "python": "3.11.7", "unit word": {"code": "0f8885645133", "package": "ngstore", "version": "0.1.0"}, "smoother laplace": {"code": "5a4141d67cbf", "package": "ngstore", "version": "0.1.0"}, "classifier naive-bayes": {"code": "77b09dc7d8f1", "package": "ngstore", "version": "0.1.0"}}', 0.0031210520000968245, 0.0011881319996973616, NULL, NULL, '');
INSERT INTO released._schemes VALUES
	(1, 'word', 'boundaries', 1, '1, Unicode 14.0.0');
INSERT INTO released._state VALUES
	(5, 'eb2199687c5144eb90343394', 8, 0, '{"LATIN": 8}', 1, 0, 'naive-bayes', NULL);
INSERT INTO released._totals VALUES
	(1, 2, 21, 21),
	(1, 4, 12, 12);
ALTER TABLE ONLY released._absent
    ADD CONSTRAINT _absent_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY released._aliases
    ADD CONSTRAINT _aliases_pkey PRIMARY KEY (folded);
ALTER TABLE ONLY released._cache
    ADD CONSTRAINT _cache_pkey PRIMARY KEY (fingerprint, part);
ALTER TABLE ONLY released._categories
    ADD CONSTRAINT _categories_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released._counts
    ADD CONSTRAINT _counts_pkey PRIMARY KEY (scheme, ngram, category);
ALTER TABLE ONLY released._document_labels
    ADD CONSTRAINT _document_labels_pkey PRIMARY KEY (document, category);
ALTER TABLE ONLY released._document_profiles
    ADD CONSTRAINT _document_profiles_pkey PRIMARY KEY (document, scheme);
ALTER TABLE ONLY released._documents
    ADD CONSTRAINT _documents_pkey PRIMARY KEY (number);
ALTER TABLE ONLY released._experiments
    ADD CONSTRAINT _experiments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released._label_changes
    ADD CONSTRAINT _label_changes_pkey PRIMARY KEY (document, revision, category);
ALTER TABLE ONLY released._model_schemes
    ADD CONSTRAINT _model_schemes_pkey PRIMARY KEY (model, scheme);
ALTER TABLE ONLY released._models
    ADD CONSTRAINT _models_pkey PRIMARY KEY (name);
ALTER TABLE ONLY released._ngstore_version
    ADD CONSTRAINT _ngstore_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY released._revisions
    ADD CONSTRAINT _revisions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released._run_documents
    ADD CONSTRAINT _run_documents_pkey PRIMARY KEY (run, "position");
ALTER TABLE ONLY released._run_metrics
    ADD CONSTRAINT _run_metrics_pkey PRIMARY KEY (run, fold, category);
ALTER TABLE ONLY released._run_predictions
    ADD CONSTRAINT _run_predictions_pkey PRIMARY KEY (run, "position", category);
ALTER TABLE ONLY released._runs
    ADD CONSTRAINT _runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released._schemes
    ADD CONSTRAINT _schemes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released._totals
    ADD CONSTRAINT _totals_pkey PRIMARY KEY (scheme, category);
CREATE UNIQUE INDEX _categories_by_folded ON released._categories USING btree (folded);
CREATE INDEX _document_labels_by_category ON released._document_labels USING btree (category);
CREATE INDEX _documents_by_hash ON released._documents USING btree (hash, id);
CREATE UNIQUE INDEX _documents_by_id ON released._documents USING btree (id);
CREATE INDEX _documents_by_source ON released._documents USING btree (source);
CREATE INDEX _predictions_by_document ON released._predictions USING btree (document);
GRANT USAGE ON SCHEMA released TO PUBLIC;
GRANT SELECT ON TABLE released._absent TO PUBLIC;
GRANT SELECT ON TABLE released._aliases TO PUBLIC;
GRANT SELECT ON TABLE released._cache TO PUBLIC;
GRANT SELECT ON TABLE released._categories TO PUBLIC;
GRANT SELECT ON TABLE released._counts TO PUBLIC;
GRANT SELECT ON TABLE released._document_labels TO PUBLIC;
GRANT SELECT ON TABLE released._document_profiles TO PUBLIC;
GRANT SELECT ON TABLE released._documents TO PUBLIC;
GRANT SELECT ON TABLE released._experiments TO PUBLIC;
GRANT SELECT ON TABLE released._label_changes TO PUBLIC;
GRANT SELECT ON TABLE released._model_schemes TO PUBLIC;
GRANT SELECT ON TABLE released._models TO PUBLIC;
GRANT SELECT ON TABLE released._ngstore_version TO PUBLIC;
GRANT SELECT ON TABLE released._predictions TO PUBLIC;
GRANT SELECT ON TABLE released._revisions TO PUBLIC;
GRANT SELECT ON TABLE released._run_documents TO PUBLIC;
GRANT SELECT ON TABLE released._run_metrics TO PUBLIC;
GRANT SELECT ON TABLE released._run_predictions TO PUBLIC;
GRANT SELECT ON TABLE released._runs TO PUBLIC;
GRANT SELECT ON TABLE released._schemes TO PUBLIC;
GRANT SELECT ON TABLE released._state TO PUBLIC;
GRANT SELECT ON TABLE released._totals TO PUBLIC;
GRANT SELECT ON TABLE released.categories TO PUBLIC;
GRANT SELECT ON TABLE released.category_profiles TO PUBLIC;
GRANT SELECT ON TABLE released.document_labels TO PUBLIC;
GRANT SELECT ON TABLE released.document_profiles TO PUBLIC;
GRANT SELECT ON TABLE released.documents TO PUBLIC;
GRANT SELECT ON TABLE released.experiments TO PUBLIC;
GRANT SELECT ON TABLE released.label_changes TO PUBLIC;
GRANT SELECT ON TABLE released.predictions TO PUBLIC;
GRANT SELECT ON TABLE released.revisions TO PUBLIC;
GRANT SELECT ON TABLE released.run_documents TO PUBLIC;
GRANT SELECT ON TABLE released.run_metrics TO PUBLIC;
GRANT SELECT ON TABLE released.run_predictions TO PUBLIC;
GRANT SELECT ON TABLE released.runs TO PUBLIC;
