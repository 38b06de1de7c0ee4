-- Questions to ask a store. Unless its title names one, a statement runs on SQLite and on Postgres: give it to
-- `ngstore sql`, or to sqlite3 or psql (there, after `SET search_path TO ngstore`).
-- The first two read the plain word counts, which the default model keeps.


-- Recipe: distinctive n-grams
-- Each category's ten words with the highest lift: how many times likelier a document is to hold the word
-- inside the category than outside it. The 3 added outside keeps rare words from winning by luck.
-- For one category, add `AND category = 'billing'` to the last WHERE. For pairs of words, set n to 2.
WITH words AS (
    SELECT category, ngram, documents, sum(documents) OVER (PARTITION BY ngram) - documents AS elsewhere
    FROM category_profiles
    WHERE unit = 'word' AND variant = '' AND n = 1
), lifted AS (
    SELECT w.category, w.ngram, w.documents, CAST(w.elsewhere AS integer) AS elsewhere,
           CAST(w.documents AS double precision) / c.documents
               * ((SELECT sum(documents) FROM categories) - c.documents) / (w.elsewhere + 3) AS lift
    FROM words AS w
    JOIN categories AS c ON c.name = w.category
), ranked AS (
    SELECT *, row_number() OVER (PARTITION BY category ORDER BY lift DESC, ngram) AS place
    FROM lifted
)
SELECT category, ngram, documents, elsewhere, lift
FROM ranked
WHERE place <= 10
ORDER BY category, place;


-- Recipe: categories that overlap
-- The share of their running words that two categories have in common: 0 for none, 1 for the same profile.
-- Common words give every pair some overlap, so look for the pairs that stand out.
WITH words AS MATERIALIZED (
    SELECT category, ngram, frequency
    FROM category_profiles
    WHERE unit = 'word' AND variant = '' AND n = 1
)
SELECT a.category, b.category AS other, count(*) AS shared_words,
       sum(CASE WHEN a.frequency < b.frequency THEN a.frequency ELSE b.frequency END) AS overlap
FROM words AS a
JOIN words AS b ON b.ngram = a.ngram AND b.category > a.category
GROUP BY a.category, b.category
ORDER BY overlap DESC, a.category, b.category
LIMIT 20;


-- Recipe: F1 across revisions
-- Whether changes to the documents helped: each model's latest run at each revision, beside its run before
-- that on the same test. A test is a number of folds, a replay of the store, or a test file's fingerprint.
WITH tested AS (
    SELECT id, model, revision, micro_f1, macro_f1,
           CASE WHEN replayed = 'store' AND test_selection IS NULL THEN 'replay'
                ELSE coalesce(CAST(folds AS text) || ' folds', data || ' replayed by ' || CAST(replay AS text), data)
           END AS test
    FROM runs
    WHERE fraction = 1 AND classifier <> 'external'
)
SELECT t.model, t.test, t.revision, r.added, r.changed, r.removed, t.id AS run, t.micro_f1, t.macro_f1,
       t.macro_f1 - lag(t.macro_f1) OVER (PARTITION BY t.model, t.test ORDER BY t.revision) AS macro_f1_change
FROM tested AS t
JOIN revisions AS r ON r.id = t.revision
WHERE t.id IN (SELECT max(id) FROM tested GROUP BY model, test, revision)
ORDER BY t.model, t.test, t.revision;


-- Recipe: best run per classifier
-- Only runs on the same test documents can be ranked together. `data` is those documents' fingerprint.
WITH ranked AS (
    SELECT data, coalesce(folds, 0) AS folds, classifier, id AS run, model, revision, micro_f1, macro_f1,
           coalesce(replay, 0) AS replay,
           row_number() OVER (
               PARTITION BY data, folds, replay, classifier ORDER BY micro_f1 DESC, macro_f1 DESC, id
           ) AS place
    FROM runs
)
SELECT data, folds, classifier, run, model, revision, micro_f1, macro_f1, replay
FROM ranked
WHERE place = 1
ORDER BY data, folds, replay, micro_f1 DESC, classifier;


-- Recipe: documents that every model gets wrong
-- Tested by two models or more, and never given a right best label: often the expected label is at fault.
-- A row for each expected label. The excerpt is there for stored documents, so after folds or a replay.
WITH hopeless AS (
    SELECT r.data, d.document, count(DISTINCT r.model) AS models, max(r.id) AS last_run,
           max(CASE WHEN r.folds IS NOT NULL OR r.replayed = 'store' THEN 1 ELSE 0 END) AS is_stored
    FROM run_documents AS d
    JOIN runs AS r ON r.id = d.run
    GROUP BY r.data, d.document
    HAVING max(d.correct) = 0 AND count(DISTINCT r.model) > 1
)
SELECT h.data, h.document, p.category AS expected, h.models, substr(s.text, 1, 80) AS excerpt
FROM hopeless AS h
JOIN run_predictions AS p ON p.run = h.last_run AND p.document = h.document AND p.expected = 1
LEFT JOIN documents AS s ON s.id = h.document AND h.is_stored = 1
ORDER BY h.data, h.document, p.category;


-- Recipe: documents by month
-- Times are ISO 8601 text in UTC, so they sort and compare as text, and a prefix is a month or a day.
SELECT substr(d.added_at, 1, 7) AS month, l.category, count(*) AS documents
FROM documents AS d
JOIN document_labels AS l ON l.document = d.id
WHERE d.added_at >= '2020-01-01'
GROUP BY 1, 2
ORDER BY 1, 2;


-- Recipe: the last 30 days by week, on SQLite
SELECT date(added_at, '-6 days', 'weekday 1') AS week, count(*) AS documents
FROM documents
WHERE added_at >= date('now', '-30 days')
GROUP BY 1
ORDER BY 1;


-- Recipe: the last 30 days by week, on Postgres
SELECT CAST(date_trunc('week', CAST(added_at AS timestamp)) AS date) AS week, count(*) AS documents
FROM documents
WHERE CAST(added_at AS timestamptz) >= now() - interval '30 days'
GROUP BY 1
ORDER BY 1;


-- Recipe: what waits in the inbox
-- By the model's last guess, which is null for a text that it has not been asked about or knows nothing of.
SELECT p.best_guess, p.abstained, count(*) AS texts, min(i.added_at) AS oldest
FROM inbox AS i
LEFT JOIN latest_predictions AS p ON p.document = i.id
GROUP BY 1, 2
ORDER BY texts DESC;


-- Recipe: live accuracy by confidence
-- Whether a lower --min-confidence would do: the best guess counts here even where it was withheld.
SELECT CAST(round(10 * confidence) AS double precision) / 10 AS confidence, count(*) AS texts,
       avg(CAST(guess_correct AS double precision)) AS accuracy
FROM prediction_outcomes
WHERE confidence IS NOT NULL
GROUP BY 1
ORDER BY 1 DESC;


-- Recipe: the weakest slices
-- From runs made with --by, beside each run's own figure.
SELECT s.run, s.key, s.value, s.documents, s.micro_f1, s.micro_f1 - r.micro_f1 AS against_all
FROM run_slices AS s
JOIN runs AS r ON r.id = s.run
WHERE s.documents >= 20
ORDER BY against_all, s.run, s.value
LIMIT 20;


-- Recipe: kept models and their last runs
SELECT m.name, m.is_default, r.id AS run, r.micro_f1
FROM models AS m
LEFT JOIN runs AS r ON r.id = (SELECT max(id) FROM runs WHERE spec = m.full_spec)
ORDER BY m.name;
