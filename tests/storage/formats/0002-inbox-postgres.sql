-- Written by ngstore 0.2.0, for test_migrations.py.
CREATE SCHEMA released;
CREATE TABLE released._absent (
    hash text NOT NULL COLLATE pg_catalog."C",
    labelling text,
    copied_from text
);
CREATE TABLE released._aliases (
    folded text NOT NULL COLLATE pg_catalog."C",
    target text,
    copied_from text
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
    text text NOT NULL,
    confirmed integer,
    copied_from text,
    added_at text,
    added_in integer
);
ALTER TABLE ONLY released._documents ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY released._documents ALTER COLUMN hash SET STATISTICS 0;
ALTER TABLE ONLY released._documents ALTER COLUMN path SET STATISTICS 0;
ALTER TABLE ONLY released._documents ALTER COLUMN metadata SET STATISTICS 0;
ALTER TABLE ONLY released._documents ALTER COLUMN exact SET STATISTICS 0;
ALTER TABLE ONLY released._documents ALTER COLUMN text SET STATISTICS 0;
CREATE TABLE released._encoders (
    id integer NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL
);
CREATE TABLE released._experiments (
    id integer NOT NULL,
    name text COLLATE pg_catalog."C",
    created_at text NOT NULL,
    grid text NOT NULL,
    fingerprint text NOT NULL
);
CREATE TABLE released._inbox (
    key text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    source text COLLATE pg_catalog."C",
    metadata text,
    added_at text NOT NULL,
    copied_from text,
    exact bytea,
    text text NOT NULL
);
ALTER TABLE ONLY released._inbox ALTER COLUMN key SET STATISTICS 0;
ALTER TABLE ONLY released._inbox ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY released._inbox ALTER COLUMN metadata SET STATISTICS 0;
ALTER TABLE ONLY released._inbox ALTER COLUMN exact SET STATISTICS 0;
ALTER TABLE ONLY released._inbox ALTER COLUMN text SET STATISTICS 0;
CREATE TABLE released._journal (
    revision integer NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    before text,
    after text
);
ALTER TABLE ONLY released._journal ALTER COLUMN key SET STATISTICS 0;
ALTER TABLE ONLY released._journal ALTER COLUMN before SET STATISTICS 0;
ALTER TABLE ONLY released._journal ALTER COLUMN after SET STATISTICS 0;
CREATE TABLE released._label_changes (
    document integer NOT NULL,
    revision integer NOT NULL,
    category text NOT NULL COLLATE pg_catalog."C",
    change text NOT NULL
);
CREATE TABLE released._model_encoders (
    model text NOT NULL COLLATE pg_catalog."C",
    encoder integer NOT NULL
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
    confidence double precision,
    saved integer,
    place integer,
    best_guess text COLLATE pg_catalog."C",
    guess_key text COLLATE pg_catalog."C",
    branch text COLLATE pg_catalog."C",
    abstained text,
    source text COLLATE pg_catalog."C",
    metadata text
);
ALTER TABLE ONLY released._predictions ALTER COLUMN document SET STATISTICS 0;
ALTER TABLE ONLY released._predictions ALTER COLUMN metadata SET STATISTICS 0;
CREATE TABLE released._revisions (
    id integer NOT NULL,
    created_at text NOT NULL,
    command text NOT NULL,
    added integer NOT NULL,
    changed integer NOT NULL,
    removed integer NOT NULL,
    author text,
    source text,
    undoes integer,
    stamp text,
    erased integer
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
    correct integer NOT NULL,
    words integer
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
CREATE TABLE released._run_slices (
    run integer NOT NULL,
    "position" integer NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    value text COLLATE pg_catalog."C",
    documents integer NOT NULL,
    accuracy double precision NOT NULL,
    micro_f1 double precision NOT NULL,
    macro_f1 double precision NOT NULL
);
ALTER TABLE ONLY released._run_slices ALTER COLUMN value SET STATISTICS 0;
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
    fingerprint text NOT NULL,
    group_by text,
    selection text,
    test_selection text,
    repeats integer DEFAULT 1 NOT NULL,
    accuracy_mean double precision,
    micro_f1_mean double precision,
    macro_f1_mean double precision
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
    label_column text,
    identity text,
    erasure text,
    mirror_of text,
    exported_sources text,
    mapping text,
    last_save integer
);
CREATE TABLE released._totals (
    scheme integer NOT NULL,
    category integer NOT NULL,
    count bigint NOT NULL,
    documents bigint NOT NULL
);
CREATE TABLE released._vectors (
    document integer NOT NULL,
    encoder integer NOT NULL,
    vector bytea NOT NULL
);
ALTER TABLE ONLY released._vectors ALTER COLUMN vector SET STATISTICS 0;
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
    (_documents.metadata)::jsonb AS metadata,
    _documents.added_at
   FROM released._documents;
CREATE VIEW released.experiments AS
 SELECT _experiments.id,
    _experiments.name,
    _experiments.created_at,
    _experiments.grid
   FROM released._experiments;
CREATE VIEW released.inbox AS
 SELECT _inbox.id,
    _inbox.text,
    _inbox.source,
    (_inbox.metadata)::jsonb AS metadata,
    _inbox.added_at
   FROM released._inbox;
CREATE VIEW released.label_changes AS
 SELECT l.revision,
    d.id AS document,
    l.category,
    l.change
   FROM (released._label_changes l
     JOIN released._documents d ON ((d.number = l.document)));
CREATE VIEW released.latest_predictions AS
 SELECT p.document,
    p.model,
    p.revision,
    p.created_at,
    p.category,
    p.best_guess,
    p.confidence,
    p.abstained,
    (p.metadata)::jsonb AS metadata
   FROM released._predictions p
  WHERE ((p.place = 0) AND (NOT (EXISTS ( SELECT 1
           FROM released._predictions q
          WHERE ((q.document = p.document) AND (q.place = 0) AND (ROW(q.saved, q.created_at, q.revision, q.model) > ROW(p.saved, p.created_at, p.revision, p.model)))))));
CREATE VIEW released.models AS
 SELECT _models.name,
    _models.spec,
    _models.full_spec,
        CASE
            WHEN (_models.name = _state.default_model) THEN 1
            ELSE 0
        END AS is_default
   FROM (released._models
     CROSS JOIN released._state);
CREATE VIEW released.prediction_outcomes AS
 SELECT p.document,
    p.model,
    p.revision,
    p.created_at,
    p.category,
    p.best_guess,
    p.confidence,
    p.abstained,
    COALESCE(hit.name, ( SELECT min(c.name) AS min
           FROM (released._document_labels l
             JOIN released._categories c ON ((c.id = l.category)))
          WHERE (l.document = d.number))) AS label,
    d.added_at AS labelled_at,
        CASE
            WHEN (p.category IS NULL) THEN NULL::integer
            WHEN ((hit.name IS NOT NULL) OR ((p.branch IS NOT NULL) AND (EXISTS ( SELECT 1
               FROM (released._document_labels l
                 JOIN released._categories c ON ((c.id = l.category)))
              WHERE ((l.document = d.number) AND ((substr(c.folded, 1, length(p.branch)) = p.branch) OR (c.name = p.category))))))) THEN 1
            ELSE 0
        END AS correct,
        CASE
            WHEN (hit.name IS NULL) THEN 0
            ELSE 1
        END AS guess_correct
   FROM ((((((released._predictions p
     JOIN released._documents d ON (((d.id = p.document) AND (d.added_in > p.revision))))
     LEFT JOIN released._categories guessed ON ((guessed.folded = p.guess_key)))
     LEFT JOIN released._aliases a ON ((a.folded = p.guess_key)))
     LEFT JOIN released._categories renamed ON ((renamed.name = a.target)))
     LEFT JOIN released._document_labels held ON (((held.document = d.number) AND (held.category = COALESCE(guessed.id, renamed.id)))))
     LEFT JOIN released._categories hit ON ((hit.id = held.category)))
  WHERE (p.place = 0);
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
    _revisions.removed,
    _revisions.author,
    _revisions.source,
    _revisions.undoes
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
CREATE VIEW released.run_slices AS
 SELECT _run_slices.run,
    _run_slices.key,
    _run_slices.value,
    _run_slices.documents,
    _run_slices.accuracy,
    _run_slices.micro_f1,
    _run_slices.macro_f1
   FROM released._run_slices;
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
    (_runs.point)::jsonb AS point,
    _runs.accuracy_mean,
    _runs.micro_f1_mean,
    _runs.macro_f1_mean,
    _runs.repeats,
    _runs.group_by,
    _runs.selection,
    _runs.test_selection
   FROM released._runs;
INSERT INTO released._aliases VALUES ('fire', 'smoke', NULL);
INSERT INTO released._aliases VALUES ('air', 'weather', NULL);
INSERT INTO released._aliases VALUES ('land', 'sky', NULL);
INSERT INTO released._categories VALUES (3, 'sea', 'sea', 3, '{"sea": 3}');
INSERT INTO released._categories VALUES (2, 'sky', 'sky', 2, '{"sky": 2}');
INSERT INTO released._categories VALUES (4, 'space', 'space', 4, '{"space": 4}');
INSERT INTO released._categories VALUES (1, 'weather', 'weather', 1, '{"weather": 1}');
INSERT INTO released._categories VALUES (6, 'smoke', 'smoke', 3, '{"smoke": 3}');
INSERT INTO released._counts VALUES (1, 'cloud', 1, 1, 1);
INSERT INTO released._counts VALUES (1, 'field', 2, 1, 1);
INSERT INTO released._counts VALUES (1, 'kite', 1, 1, 1);
INSERT INTO released._counts VALUES (1, 'mist', 1, 1, 1);
INSERT INTO released._counts VALUES (1, 'moon', 4, 2, 2);
INSERT INTO released._counts VALUES (1, 'orbit', 4, 1, 1);
INSERT INTO released._counts VALUES (1, 'reef', 3, 1, 1);
INSERT INTO released._counts VALUES (1, 'rock', 2, 1, 1);
INSERT INTO released._counts VALUES (1, 'salt', 3, 1, 1);
INSERT INTO released._counts VALUES (1, 'star', 4, 1, 1);
INSERT INTO released._counts VALUES (1, 'tide', 3, 2, 2);
INSERT INTO released._counts VALUES (1, 'wave', 3, 3, 3);
INSERT INTO released._counts VALUES (1, '\<s>', 3, 3, 3);
INSERT INTO released._counts VALUES (1, '\</s>', 3, 3, 3);
INSERT INTO released._counts VALUES (1, 'hill', 2, 2, 2);
INSERT INTO released._counts VALUES (1, 'road', 2, 1, 1);
INSERT INTO released._counts VALUES (1, '\<s>', 2, 2, 2);
INSERT INTO released._counts VALUES (1, '\</s>', 2, 2, 2);
INSERT INTO released._counts VALUES (1, 'wind', 1, 1, 1);
INSERT INTO released._counts VALUES (1, 'wind', 4, 1, 1);
INSERT INTO released._counts VALUES (1, '\<s>', 1, 1, 1);
INSERT INTO released._counts VALUES (1, '\</s>', 1, 1, 1);
INSERT INTO released._counts VALUES (1, 'comet', 4, 2, 2);
INSERT INTO released._counts VALUES (1, '\<s>', 4, 4, 4);
INSERT INTO released._counts VALUES (1, '\</s>', 4, 4, 4);
INSERT INTO released._counts VALUES (1, 'ash', 6, 1, 1);
INSERT INTO released._counts VALUES (1, 'soot', 6, 1, 1);
INSERT INTO released._counts VALUES (1, 'ember', 6, 2, 2);
INSERT INTO released._counts VALUES (1, 'flame', 6, 3, 2);
INSERT INTO released._counts VALUES (1, '\<s>', 6, 3, 3);
INSERT INTO released._counts VALUES (1, '\</s>', 6, 3, 3);
INSERT INTO released._document_labels VALUES (3, 3);
INSERT INTO released._document_labels VALUES (4, 3);
INSERT INTO released._document_labels VALUES (9, 3);
INSERT INTO released._document_labels VALUES (1, 4);
INSERT INTO released._document_labels VALUES (2, 4);
INSERT INTO released._document_labels VALUES (8, 4);
INSERT INTO released._document_labels VALUES (5, 2);
INSERT INTO released._document_labels VALUES (6, 2);
INSERT INTO released._document_labels VALUES (10, 4);
INSERT INTO released._document_labels VALUES (7, 1);
INSERT INTO released._document_labels VALUES (12, 6);
INSERT INTO released._document_labels VALUES (13, 6);
INSERT INTO released._document_labels VALUES (11, 6);
INSERT INTO released._documents VALUES (3, 'sea0', '072fdaa1ffd42ee63eef499e810f524c', 19, 'LATIN', '["sea"]', '["sea"]', NULL, 'table', NULL, NULL, NULL, 'wave tide reef salt', NULL, NULL, '2027-01-01T06:43:35Z', 1);
INSERT INTO released._documents VALUES (4, 'sea1', '4b125ec99a74470517f9f51ac1a70eaf', 4, 'LATIN', '["sea"]', '["sea"]', NULL, 'table', NULL, NULL, NULL, 'wave', NULL, NULL, '2027-01-01T06:43:35Z', 1);
INSERT INTO released._documents VALUES (9, 'w2', '25c64821d938381114f28743a1745907', 9, 'LATIN', '["sea"]', '[]', '2027-01-01T06:43:35.103338+00:00', 'inbox', NULL, NULL, NULL, 'wave tide', NULL, NULL, '2027-01-01T06:43:35Z', 2);
INSERT INTO released._documents VALUES (1, 'sky0', 'faac81350ee40193d5cec5e0804dede0', 21, 'LATIN', '["space"]', '["sky"]', NULL, 'table', NULL, NULL, NULL, 'moon star comet orbit', NULL, NULL, '2027-01-01T06:43:35Z', 1);
INSERT INTO released._documents VALUES (2, 'sky1', '9e78b43ea00edcac8299e0cc8df7f6f9', 4, 'LATIN', '["space"]', '["sky"]', NULL, 'table', NULL, NULL, NULL, 'moon', NULL, NULL, '2027-01-01T06:43:35Z', 1);
INSERT INTO released._documents VALUES (8, 'air1', '9b58e68145a79ca0e19957f3e5c88fd9', 4, 'LATIN', '["space"]', '["air"]', '2027-01-01T06:43:35.174889+00:00', 'table', NULL, NULL, NULL, 'wind', NULL, NULL, '2027-01-01T06:43:35Z', 1);
INSERT INTO released._documents VALUES (5, 'land0', '75453103746bfa8331c9c43ce5f95da3', 20, 'LATIN', '["sky"]', '["land"]', NULL, 'table', NULL, NULL, NULL, 'hill field rock road', NULL, NULL, '2027-01-01T06:43:35Z', 1);
INSERT INTO released._documents VALUES (6, 'land1', 'f77fcbb21ddefc82222ab3ef47e7281d', 4, 'LATIN', '["sky"]', '["land"]', NULL, 'table', NULL, NULL, NULL, 'hill', NULL, NULL, '2027-01-01T06:43:35Z', 1);
INSERT INTO released._documents VALUES (10, 'late', 'd51f791051c2e5f9112c57109acd4d7b', 5, 'LATIN', '["space"]', '["space"]', NULL, 'table', NULL, NULL, NULL, 'comet', NULL, NULL, '2027-01-01T06:43:35Z', 8);
INSERT INTO released._documents VALUES (7, 'air0', '82847ff05512b145228258d23408a3cd', 20, 'LATIN', '["weather"]', '["air"]', NULL, 'table', NULL, NULL, NULL, 'wind cloud kite mist', NULL, NULL, '2027-01-01T06:43:35Z', 1);
INSERT INTO released._documents VALUES (12, 'smoke0', 'ef57c2cb1201bad945eb764c36e82d67', 8, 'LATIN', '["smoke"]', '["smoke"]', NULL, 'table', NULL, NULL, NULL, 'soot ash', NULL, NULL, '2027-01-01T06:43:35Z', 10);
INSERT INTO released._documents VALUES (13, 'mixed', '4633117cf5611d79e5ac3b7d2818a014', 17, 'LATIN', '["smoke"]', '["smoke"]', NULL, 'table', NULL, NULL, NULL, 'flame ember flame', NULL, NULL, '2027-01-01T06:43:35Z', 11);
INSERT INTO released._documents VALUES (11, 'fire0', '172edd669fa7aa984e97ff243b73dcb1', 11, 'LATIN', '["smoke"]', '["fire"]', NULL, 'table', NULL, NULL, NULL, 'flame ember', NULL, NULL, '2027-01-01T06:43:35Z', 10);
INSERT INTO released._inbox VALUES ('60c5590f72eef292f9545afc28bf63ca', 'w1', 'table', '{"who": "bob"}', '2027-01-01T06:43:35Z', NULL, '\x6d6f6f6e0073746172', 'moon�star');
INSERT INTO released._inbox VALUES ('55eae50b75e2b2990f2c18be84ca0797', 'w3', 'table', NULL, '2027-01-01T06:43:35Z', NULL, NULL, 'hill road');
INSERT INTO released._journal VALUES (1, 'document', 'ce6ed2ca7d3479c35ccf94c954256e8f', NULL, '[1, [["sky"], ["sky"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (1, 'document', 'bd9db7561b277f219dd675f739cbc435', NULL, '[2, [["sky"], ["sky"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (1, 'document', '72fba013fe836a49b41c53e5f10a4000', NULL, '[3, [["sea"], ["sea"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (1, 'document', '0983a7334e89735158a177aa667248a5', NULL, '[4, [["sea"], ["sea"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (1, 'document', '85984e5ead741f2077ca0ba1ba1b0722', NULL, '[5, [["land"], ["land"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (1, 'document', '8c5692c85e3515585181b83fea9cf60c', NULL, '[6, [["land"], ["land"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (1, 'document', '841024f8924926f237a6d4d25638122c', NULL, '[7, [["air"], ["air"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (1, 'document', 'ef6af9786774cc71c949aad4c36d4e13', NULL, '[8, [["air"], ["air"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (2, 'document', '06f8faea3b5f697691b6d063a07ba4ff', NULL, '[9, [["sea"], [], "2027-01-01T06:43:35.103338+00:00", false, null], "inbox", null, false, []]');
INSERT INTO released._journal VALUES (2, 'inbox', '06f8faea3b5f697691b6d063a07ba4ff', '["table", "2027-01-01T06:43:35Z", null]', NULL);
INSERT INTO released._journal VALUES (3, 'document', '55eae50b75e2b2990f2c18be84ca0797', NULL, NULL);
INSERT INTO released._journal VALUES (3, 'inbox', '55eae50b75e2b2990f2c18be84ca0797', NULL, NULL);
INSERT INTO released._journal VALUES (4, 'document', '55eae50b75e2b2990f2c18be84ca0797', '[10, [["land"], [], "2027-01-01T06:43:35.131177+00:00", false, null], "inbox", null, false, ["text"]]', NULL);
INSERT INTO released._journal VALUES (4, 'inbox', '55eae50b75e2b2990f2c18be84ca0797', NULL, '[["land"], [], "2027-01-01T06:43:35.131177+00:00", false, null]');
INSERT INTO released._journal VALUES (5, 'document', 'ef6af9786774cc71c949aad4c36d4e13', '[8, [["air"], ["air"], null, false, null], "table", null, false, []]', '[8, [["sky"], ["air"], "2027-01-01T06:43:35.174889+00:00", false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (6, 'document', 'ce6ed2ca7d3479c35ccf94c954256e8f', '[1, [["sky"], ["sky"], null, false, null], "table", null, false, []]', '[1, [["space"], ["sky"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (6, 'document', 'bd9db7561b277f219dd675f739cbc435', '[2, [["sky"], ["sky"], null, false, null], "table", null, false, []]', '[2, [["space"], ["sky"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (6, 'document', 'ef6af9786774cc71c949aad4c36d4e13', '[8, [["sky"], ["air"], "2027-01-01T06:43:35.174889+00:00", false, null], "table", null, false, []]', '[8, [["space"], ["air"], "2027-01-01T06:43:35.174889+00:00", false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (6, 'category', '["sky", "space"]', '"sky"', '"space"');
INSERT INTO released._journal VALUES (6, 'alias', 'sky', NULL, '["space", null]');
INSERT INTO released._journal VALUES (7, 'document', '85984e5ead741f2077ca0ba1ba1b0722', '[5, [["land"], ["land"], null, false, null], "table", null, false, []]', '[5, [["sky"], ["land"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (7, 'document', '8c5692c85e3515585181b83fea9cf60c', '[6, [["land"], ["land"], null, false, null], "table", null, false, []]', '[6, [["sky"], ["land"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (7, 'alias', 'sky', '["space", null]', NULL);
INSERT INTO released._journal VALUES (7, 'category', '["land", "sky"]', '"land"', '"sky"');
INSERT INTO released._journal VALUES (7, 'alias', 'land', NULL, '["sky", null]');
INSERT INTO released._journal VALUES (8, 'document', '089001a35679a33ef3db0ca350db9b9a', NULL, '[10, [["space"], ["space"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (9, 'document', '841024f8924926f237a6d4d25638122c', '[7, [["air"], ["air"], null, false, null], "table", null, false, []]', '[7, [["weather"], ["air"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (9, 'category', '["air", "weather"]', '"air"', '"weather"');
INSERT INTO released._journal VALUES (9, 'alias', 'air', NULL, '["weather", null]');
INSERT INTO released._journal VALUES (10, 'document', '859e7084c53ff965a81572530ed82412', NULL, '[11, [["fire"], ["fire"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (10, 'document', 'ef6d492772f51fa700cea8fa29dd74f7', NULL, '[12, [["smoke"], ["smoke"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (11, 'document', '3f8fee624f43b2a9d685353269a0ab3e', NULL, '[13, [["smoke"], ["smoke"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (12, 'document', '859e7084c53ff965a81572530ed82412', '[11, [["fire"], ["fire"], null, false, null], "table", null, false, []]', '[11, [["smoke"], ["fire"], null, false, null], "table", null, false, []]');
INSERT INTO released._journal VALUES (12, 'category', '["smoke", "smoke"]', '"smoke"', '"smoke"');
INSERT INTO released._journal VALUES (12, 'category', '["fire", "smoke"]', '"fire"', '"smoke"');
INSERT INTO released._journal VALUES (12, 'alias', 'fire', NULL, '["smoke", null]');
INSERT INTO released._label_changes VALUES (8, 5, 'air', 'removed');
INSERT INTO released._label_changes VALUES (8, 5, 'sky', 'added');
INSERT INTO released._label_changes VALUES (1, 6, 'sky', 'removed');
INSERT INTO released._label_changes VALUES (1, 6, 'space', 'added');
INSERT INTO released._label_changes VALUES (2, 6, 'sky', 'removed');
INSERT INTO released._label_changes VALUES (2, 6, 'space', 'added');
INSERT INTO released._label_changes VALUES (8, 6, 'sky', 'removed');
INSERT INTO released._label_changes VALUES (8, 6, 'space', 'added');
INSERT INTO released._label_changes VALUES (5, 7, 'land', 'removed');
INSERT INTO released._label_changes VALUES (5, 7, 'sky', 'added');
INSERT INTO released._label_changes VALUES (6, 7, 'land', 'removed');
INSERT INTO released._label_changes VALUES (6, 7, 'sky', 'added');
INSERT INTO released._label_changes VALUES (7, 9, 'air', 'removed');
INSERT INTO released._label_changes VALUES (7, 9, 'weather', 'added');
INSERT INTO released._label_changes VALUES (11, 12, 'fire', 'removed');
INSERT INTO released._label_changes VALUES (11, 12, 'smoke', 'added');
INSERT INTO released._model_schemes VALUES ('naive-bayes', 1);
INSERT INTO released._models VALUES ('naive-bayes', 'naive-bayes', 'naive-bayes:unit=word,order=1,smoothing=laplace,decision=auto,casing=fold,punctuation=true');
INSERT INTO released._ngstore_version VALUES ('0002');
INSERT INTO released._predictions VALUES ('w1', 'naive-bayes', 1, '2027-01-01T06:43:35Z', 'sky', NULL, 1, 0, 'sky', 'sky', NULL, NULL, NULL, NULL);
INSERT INTO released._predictions VALUES ('w2', 'naive-bayes', 1, '2027-01-01T06:43:35Z', 'sea', NULL, 1, 0, 'sea', 'sea', NULL, NULL, NULL, NULL);
INSERT INTO released._predictions VALUES ('w3', 'naive-bayes', 1, '2027-01-01T06:43:35Z', 'land', NULL, 1, 0, 'land', 'land', NULL, NULL, NULL, NULL);
INSERT INTO released._predictions VALUES ('late', 'naive-bayes', 1, '2027-01-01T06:43:35Z', 'sky', NULL, 1, 0, 'sky', 'sky', NULL, NULL, NULL, NULL);
INSERT INTO released._predictions VALUES ('only', 'naive-bayes', 1, '2027-01-01T06:43:35Z', 'air', NULL, 1, 0, 'air', 'air', NULL, NULL, 'table', '{"who": "eve"}');
INSERT INTO released._predictions VALUES ('sky0', 'naive-bayes', 1, '2027-01-01T06:43:35Z', 'sky', NULL, 1, 0, 'sky', 'sky', NULL, NULL, NULL, NULL);
INSERT INTO released._predictions VALUES ('only', 'naive-bayes', 9, '2027-01-01T06:43:35Z', 'space', NULL, 2, 0, 'space', 'space', NULL, NULL, 'table', '{"who": "eve"}');
INSERT INTO released._predictions VALUES ('mixed', 'naive-bayes', 10, '2027-01-01T06:43:35Z', 'fire', NULL, 3, 0, 'fire', 'fire', NULL, NULL, NULL, NULL);
INSERT INTO released._revisions VALUES (1, '2027-01-01T06:43:35Z', 'train', 8, 0, 0, 'ann', 'table', NULL, '8cd29c4a452a8d3e07e8bd52', 0);
INSERT INTO released._revisions VALUES (2, '2027-01-01T06:43:35Z', 'relabel', 1, 0, 0, 'ann', NULL, NULL, '4f85bccf4755e94a8f351038', 0);
INSERT INTO released._revisions VALUES (3, '2027-01-01T06:43:35Z', 'relabel', 1, 0, 0, 'ann', NULL, NULL, '737d3b74958c32bc94947631', 0);
INSERT INTO released._revisions VALUES (4, '2027-01-01T06:43:35Z', 'undo', 0, 0, 1, 'ann', NULL, 3, '8ff85646f835e9bb4dfbf445', 0);
INSERT INTO released._revisions VALUES (5, '2027-01-01T06:43:35Z', 'relabel', 0, 1, 0, 'ann', NULL, NULL, '8c2ded43994d236a5e267fd2', 0);
INSERT INTO released._revisions VALUES (6, '2027-01-01T06:43:35Z', 'category rename', 0, 3, 0, 'ann', NULL, NULL, '88536a7675da14516dd14502', 0);
INSERT INTO released._revisions VALUES (7, '2027-01-01T06:43:35Z', 'category rename', 0, 2, 0, 'ann', NULL, NULL, '9638e837a9ac1a43279d2a5d', 0);
INSERT INTO released._revisions VALUES (8, '2027-01-01T06:43:35Z', 'train', 1, 0, 0, 'ann', 'table', NULL, '79333c1400b35baf5d63f62d', 0);
INSERT INTO released._revisions VALUES (9, '2027-01-01T06:43:35Z', 'category rename', 0, 1, 0, 'ann', NULL, NULL, 'dd2fe302b18d64c0179c4e5e', 0);
INSERT INTO released._revisions VALUES (10, '2027-01-01T06:43:35Z', 'train', 2, 0, 0, 'ann', 'table', NULL, '783bce1fb57c0e328759cade', 0);
INSERT INTO released._revisions VALUES (11, '2027-01-01T06:43:35Z', 'train', 1, 0, 0, 'ann', 'table', NULL, '6e6ad701ea55dbb226a8d618', 0);
INSERT INTO released._revisions VALUES (12, '2027-01-01T06:43:35Z', 'category merge', 0, 1, 0, 'ann', NULL, NULL, '1b85dbd0a4cd543c3a8a6ab0', 0);
INSERT INTO released._schemes VALUES (1, 'word', 'boundaries', 1, '1, Unicode 14.0.0');
INSERT INTO released._state VALUES (12, '1b85dbd0a4cd543c3a8a6ab0', 13, 0, '{"LATIN": 13}', 0, 0, 'naive-bayes', NULL, 'b465a73536da0eb8', NULL, NULL, NULL, NULL, 3);
INSERT INTO released._totals VALUES (1, 3, 13, 13);
INSERT INTO released._totals VALUES (1, 2, 9, 9);
INSERT INTO released._totals VALUES (1, 1, 6, 6);
INSERT INTO released._totals VALUES (1, 4, 15, 15);
INSERT INTO released._totals VALUES (1, 6, 13, 12);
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
ALTER TABLE ONLY released._encoders
    ADD CONSTRAINT _encoders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released._experiments
    ADD CONSTRAINT _experiments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released._inbox
    ADD CONSTRAINT _inbox_pkey PRIMARY KEY (key);
ALTER TABLE ONLY released._journal
    ADD CONSTRAINT _journal_pkey PRIMARY KEY (revision, kind, key);
ALTER TABLE ONLY released._label_changes
    ADD CONSTRAINT _label_changes_pkey PRIMARY KEY (document, revision, category);
ALTER TABLE ONLY released._model_encoders
    ADD CONSTRAINT _model_encoders_pkey PRIMARY KEY (model, encoder);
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
ALTER TABLE ONLY released._run_slices
    ADD CONSTRAINT _run_slices_pkey PRIMARY KEY (run, "position");
ALTER TABLE ONLY released._runs
    ADD CONSTRAINT _runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released._schemes
    ADD CONSTRAINT _schemes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released._totals
    ADD CONSTRAINT _totals_pkey PRIMARY KEY (scheme, category);
ALTER TABLE ONLY released._vectors
    ADD CONSTRAINT _vectors_pkey PRIMARY KEY (document, encoder);
CREATE UNIQUE INDEX _categories_by_folded ON released._categories USING btree (folded);
CREATE INDEX _document_labels_by_category ON released._document_labels USING btree (category);
CREATE INDEX _documents_by_hash ON released._documents USING btree (hash, id);
CREATE UNIQUE INDEX _documents_by_id ON released._documents USING btree (id);
CREATE INDEX _documents_by_source ON released._documents USING btree (source);
CREATE INDEX _journal_by_key ON released._journal USING btree (kind, key);
CREATE INDEX _predictions_by_document ON released._predictions USING btree (document);
