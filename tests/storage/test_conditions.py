"""A condition selects the same records on SQLite and on Postgres, or both refuse it."""

import json
import operator
import random
import re
import subprocess
import sys
import uuid
from decimal import Decimal

import psycopg
import pytest
from sqlalchemy import make_url

from ngstore import Document, Store
from ngstore.errors import InputError
from ngstore.storage.conditions.columns import kind_of
from ngstore.storage.selection import without_values

RECORDS = {
    "1": ("Card lost", {"hold": True, "year": 2020, "n": 9, "who": "ann", "day": "2024-02-29"}),
    "2": ("my card", {"hold": False, "year": 2018, "n": 10, "who": "Bob", "day": "2026-02-30"}),
    "07": ("ÉCOLE İzmir", {"hold": "true", "year": "2017", "n": 1.5, "who": "Émile", "tags": ["x", 2]}),
    "150": ("ΟΔΟΣΑ 50% a*b", {"n": "abc", "a": {"b": 42, "c": [True, 1e-7]}, "a.b": "dot", 'q"': 1e20}),
    "T1": ("straße", {"n": -7, "big": 2**53 + 1, "day": "2026-03-01T01:30:00+02:00", "": 1, "0": "zero"}),
    "t2": ("nothing", {"n": None, "big": 2**53}),
}
ALL = " ".join(RECORDS)


@pytest.fixture(scope="module")
def linguistic(postgres):
    """The URL of a database that sorts 'a' before 'B', in a time zone far from UTC."""
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(postgres, autocommit=True) as connection:
        if connection.info.server_version >= 150000:
            locale = "LOCALE_PROVIDER icu ICU_LOCALE 'tr-TR'"
        else:
            locale = "LOCALE 'en_US.UTF-8'"
        connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8' {locale}")
        connection.execute(f"ALTER DATABASE {name} SET timezone = 'Pacific/Auckland'")
        yield make_url(postgres).set(database=name).render_as_string(hide_password=False)
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="module")
def open_stores(postgres, linguistic, tmp_path_factory):
    """Makes a store of some documents on SQLite, and on Postgres under two collations."""
    opened, schemas = [], []

    def make(documents):
        schemas.append(f"test_{uuid.uuid4().hex}")
        places = {
            name: f"{url}{'&' if '?' in url else '?'}schema={schemas[-1]}"
            for name, url in (("postgres", postgres), ("linguistic", linguistic))
        }
        places["sqlite"] = str(tmp_path_factory.mktemp("conditions") / "store.db")
        stores = {name: Store(place) for name, place in places.items()}
        for store in stores.values():
            opened.append(store)
            store.train(documents)
        return stores

    yield make
    for store in opened:
        store.close()
    with psycopg.connect(postgres, autocommit=True) as connection:
        for schema in schemas:
            connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


@pytest.fixture(scope="module")
def stores(open_stores):
    return open_stores(
        [
            Document(text, ("cards" if "ard" in text else "Other",), id, metadata)
            for id, (text, metadata) in RECORDS.items()
        ]
    )


def selected(store, where):
    return {row["id"] for row in store.export(where=where)}


def test_one_database_has_a_linguistic_collation(stores):
    assert stores["linguistic"].sql("select 'a' < 'B' as less") == [{"less": True}]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        # ->> gives text.
        ("metadata->>'hold' <> 'true'", "2"),
        ("metadata->>'hold' = 'true'", "1 07"),
        ("metadata->>'year' < '2019'", "2 07"),
        ("metadata->>'year' BETWEEN '2018' AND '2020'", "1 2"),
        ("metadata->>'year' NOT BETWEEN SYMMETRIC '2020' AND '2018'", "07"),
        ("'9' = metadata->>'n'", "1"),
        ("metadata->>'n' > '5'", "1 150"),
        ("metadata->>'n' IN ('1.5', '10')", "2 07"),
        ("metadata->>'n' IS NULL", "t2"),
        ("metadata->>'hold' IS DISTINCT FROM 'true'", "2 150 T1 t2"),
        ("metadata->'a'->>'b' = '42' AND metadata #>> '{a,c,0}' = 'true'", "150"),
        ("lower(metadata->'a'->'c'->>-1) = '0.0000001' AND metadata->>'$.a.c[0]' = 'true'", "150"),
        ("""metadata->>'a' = '{"b": 42, "c": [true, 0.0000001]}'""", "150"),
        ("""metadata->>'a.b' = 'dot' AND metadata->>'q"' = '100000000000000000000'""", "150"),
        ("metadata->>'' = '1' AND metadata->>'0' = 'zero' AND metadata->>0 IS NULL", "T1"),
        ("metadata->'who'->>0 = 'ann'", "1"),
        ("metadata->'n' = '9.0' OR metadata->'n' = 'null'", "1 t2"),
        ('metadata LIKE \'%"who": "ann"%\'', "1"),
        # A bare number or boolean converts the text.
        ("metadata->>'n' > 5", "1 2"),
        ("5 >= metadata->>'n'", "07 T1"),
        ("metadata->>'n' <> 9", "2 07 T1"),
        ("metadata->>'n' IN (1.50, 'abc', -7)", "07 150 T1"),
        ("metadata->>'year' BETWEEN 2017 AND 2018", "2 07"),
        ("metadata->>'big' = 9007199254740993", "T1"),
        ("metadata->>'hold' = true", "1 07"),
        ("metadata->>'hold' = 1", "1 07"),
        ("NOT metadata->>'hold'", "2"),
        ("metadata->>'hold' IS NOT TRUE", "2 150 T1 t2"),
        ("coalesce(metadata->>'n', 0) = 0", "t2"),
        ("CASE metadata->>'n' WHEN 9 THEN true WHEN 'abc' THEN true ELSE false END", "1 150"),
        ("id = 7 OR id IN (1, 150)", "1 150"),
        # A value that does not convert is NULL.
        ("cast(id as integer) < 100", "1 2 07"),
        ("cast(metadata->>'n' as integer) = 0", ""),
        ("(metadata->>'n')::int = 2", "07"),
        ("(metadata->>'n')::numeric IS NULL", "150 t2"),
        ("(metadata->'n')::real = 1.5", "07"),
        ("(metadata->>'who')::boolean IS NULL", ALL),
        ("cast(length(text) > 7 as text) = 'true'", "1 07 150"),
        # Arithmetic
        ("(metadata->>'n')::int / 2 IN (4, -3)", "1 T1"),
        ("(metadata->>'n')::numeric / 2 = 4.5", "1"),
        ("metadata->>'n' = 9 AND 7 / 2 = 3 AND 7 / 2.0 = 3.5 AND -7 % 2 = -1 AND 0.1 + 0.2 = 0.3", "1"),
        ("(metadata->>'n') % 1 = 0.5 AND round(2.5) = 3 AND abs(-2) = 2", "07"),
        ("length(text) / 0 IS NULL AND 9223372036854775807 + 1 IS NULL AND 2147483647 + 1 > 0", ALL),
        # Text
        ("id < 'T200'", "1 2 07 150 T1"),
        ("metadata->>'who' < 'a'", "2"),
        ("text > 'Z' AND 'a' > 'B'", "2 07 150 T1 t2"),
        ("text LIKE 'card%'", ""),
        ("text NOT LIKE '%card%'", "1 07 150 T1 t2"),
        ("lower(text) LIKE '%card%'", "1 2"),
        ("text ILIKE 'éc_le izmir' OR text ILIKE 'ΟΔΟΣ%'", "07 150"),
        (r"text LIKE '%\%%a*b' AND text LIKE '%!% %' ESCAPE '!'", "150"),
        ("text LIKE '*' OR text LIKE '[a-z]%' OR text LIKE 'nothin?'", ""),
        ("lower(text) = 'école izmir' OR upper(text) IN ('STRASSE', 'NOTHING')", "07 T1 t2"),
        ("upper(lower(text)) > lower(upper(id)) AND id = '1'", "1"),
        ("substr(text, 0, 3) = 'my' AND right(text, 4) = 'card' AND left(text, -5) = 'my'", "2"),
        ("position('card' in text) = 4 AND instr(text, 'y') = 2 AND substring(text from 4) = 'card'", "2"),
        ("trim(leading 'm' from text) || id = 'y card2' AND trim(' a ') = replace('b', 'b', 'a')", "2"),
        ("nullif(metadata->>'who', 'ann') IS NOT NULL", "2 07"),
        # Dates
        ("added_at >= '2020-10'", ALL),
        ("added_at > date '2020-01-01' AND added_at <= now()", ALL),
        ("added_at < current_timestamp - interval '1 day 2 hours'", ""),
        ("added_at::timestamptz > now() - interval '1 hour' AND date(added_at) >= current_date - 1", ALL),
        ("(metadata->>'day')::date IS NOT NULL", "1 T1"),
        ("(metadata->>'day')::date + interval '1 year' = '2025-02-28'", "1"),
        ("(metadata->>'day')::timestamptz = '2026-02-28 23:30'", "T1"),
        (
            "(metadata->>'day')::timestamp = '2026-03-01 01:30' AND date(metadata->>'day') LIKE '%-03-01'",
            "T1",
        ),
        # Subqueries
        ("id IN (SELECT document FROM document_labels WHERE category < 'a')", "07 150 T1 t2"),
        (
            "EXISTS (SELECT * FROM document_labels WHERE document = documents.id AND category = 'cards')",
            "1 2",
        ),
        ("metadata->>'n' IN (SELECT documents + 7 FROM categories)", "1"),
        ("length(text) IN (SELECT metadata->>'n' FROM documents)", "1"),
        ("metadata->>'who' = (SELECT min(metadata->>'who') FROM documents)", "2"),
        ("id IN (SELECT id FROM documents ORDER BY metadata->>'who' LIMIT 1)", "2"),
        ("text IN (SELECT DISTINCT text FROM documents ORDER BY 1 DESC LIMIT 2)", "07 150"),
        ("id IN (SELECT document FROM document_profiles WHERE ngram = 'card' AND count >= '1')", "1 2"),
        ("(SELECT count(*) FROM document_labels WHERE document = id) = '1'", ALL),
        ("(SELECT max(id) FROM revisions) = '1' AND (SELECT avg(documents) FROM categories) = 3", ALL),
        (
            "id IN (WITH t (k) AS (SELECT metadata->>'n' FROM documents) "
            "SELECT k - 8 FROM t WHERE k::int > 5)",
            "1 2",
        ),
        ("id IN (SELECT d FROM (SELECT id AS d FROM inbox UNION SELECT '2'))", "2"),
        (
            "id IN (SELECT min(document) FROM document_labels JOIN categories c ON c.name = category "
            "GROUP BY category HAVING count(DISTINCT document) > '2')",
            "07",
        ),
        # Comments and names
        ("id = '1' -- or id = '2'", "1"),
        ("/* it's */ \"id\" = '2' /* \"x\" */ AND TEXT <> '-- :a ? %s'", "2"),
        ("id = $$1$$ OR id = E'\\x32'", "1 2"),
        pytest.param(" OR ".join(f"id = '{n}'" for n in range(500)), "1 2 150", id="500 alternatives"),
    ],
)
def test_a_condition_selects_the_same_records_everywhere(stores, where, expected):
    for name, store in stores.items():
        assert selected(store, where) == set(expected.split()), name


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("\"customer\" <> 'ann'", "no column customer"),
        ("\"ID\" = '1'", "no column ID"),
        ("rowid > 0", "no column rowid"),
        ('id IN (SELECT "nope" FROM categories)', "no column nope"),
        ("id IN (SELECT id FROM nowhere)", "nowhere"),
        ("length(text) > 'many'", "'many' is not a number"),
        ("1.5 = cast('' as text)", "'' is not a number"),
        ("metadata->>'n' = 12345678901234567890123", "too many digits"),
        ("(metadata->>'year') / 10 = 201", "cast the text"),
        ("metadata->'who' = 'ann'", "use ->>"),
        ("metadata->'n' > '5'", "use ->>"),
        ("added_at > 2026-01-01", "date in quotes"),
        ("added_at_ts > now()", "no column added_at_ts"),
        ("id IN (SELECT document FROM predictions WHERE created_at_ts > now())", "no column created_at_ts"),
        ("added_at > date '2026-02-30'", "not a date"),
        ("text LIKE 'a\\'", "escape character"),
        ("substr(id, -1) = '1'", "use right"),
        ("id = (SELECT document FROM document_labels)", "more than one row"),
        ("id IN (SELECT name FROM categories UNION SELECT 1)", "add a cast"),
        ("id IN ()", "IN needs"),
        ("id = :name", "cannot hold"),
        ("id = 'open", "not closed"),
        ("id = '\0'", "NUL"),
        ("true) OR (true", "syntax error"),
        ("true; true", "one condition"),
        ("-- nothing", "one condition"),
        pytest.param("NOT " * 2000 + "true", "too deeply|syntax error", id="2000 negations"),
    ],
)
def test_a_condition_is_refused_everywhere(stores, where, message):
    for store in stores.values():
        with pytest.raises(InputError, match=message) as error:
            selected(store, where)
        assert error.value.parameter == "where"


@pytest.mark.parametrize(
    ("database", "where", "expected"),
    [
        ("sqlite", "json_extract(metadata, '$.n') = 9", "1"),
        ("sqlite", "text GLOB 'C*' AND text COLLATE nocase = 'card LOST'", "1"),
        ("sqlite", "added_at > date('now', '-30 days') AND strftime('%Y', added_at) > '2000'", ALL),
        ("sqlite", "metadata->>'n' > unicode(char(9))", "2"),
        ("sqlite", "EXISTS (SELECT 1 FROM json_each(metadata, '$.tags') WHERE value = 'x')", "07"),
        ("sqlite", "'x' IN (SELECT value FROM json_each(metadata -> 'tags'))", "07"),
        ("postgres", "metadata ? 'who' AND metadata->'tags' @> '[2]'", "07"),
        ("postgres", "text ~* '^card' OR id = ANY (ARRAY['2']) OR text LIKE ANY (ARRAY['no%'])", "1 2 t2"),
        ("postgres", "id = ANY (SELECT '1') AND id <> ALL (SELECT name FROM categories)", "1"),
        ("postgres", "id = ANY (ARRAY(SELECT '1')) AND substring(text from 'l.st') = 'lost'", "1"),
        ("postgres", "extract(year from (metadata->>'day')::date) = 2024", "1"),
        ("postgres", "now() - added_at::timestamptz < interval '1.5 days'", ALL),
        (
            "postgres",
            "EXISTS (SELECT 1 FROM jsonb_array_elements_text(metadata->'tags') t (v) WHERE v = 'x')",
            "07",
        ),
        ("postgres", "to_tsvector('english', text) @@ to_tsquery('english', 'cards')", "1 2"),
    ],
)
def test_a_function_of_one_database_works_there_and_is_refused_on_the_other(
    stores, database, where, expected
):
    assert selected(stores[database], where) == set(expected.split())
    with pytest.raises(InputError):
        selected(stores["postgres" if database == "sqlite" else "sqlite"], where)


def test_a_time_of_day_is_compared_as_a_time(stores):
    for store in stores.values():
        [row] = store.sql("select max(added_at) as last from documents")
        assert selected(store, f"added_at <= '{row['last'].replace('T', ' ')[:-1]}'") == set(RECORDS)


def test_every_column_of_a_view_has_its_kind(stores):
    kinds = {"text": "text", "jsonb": "JSON", "integer": "integer", "bigint": "integer"}
    columns = stores["postgres"].sql(
        "select relname, attname, format_type(atttypid, null) as type "
        "from pg_attribute join pg_class as c on c.oid = attrelid where relkind = 'v' "
        "and relnamespace = (select relnamespace from pg_class where oid = 'documents'::regclass)"
    )
    assert len(columns) > 100
    for view, column, name in (row.values() for row in columns):
        assert column.endswith("_at_ts") == (name == "timestamp with time zone")
        if column.endswith("_at_ts"):
            continue  # A condition cannot name it.
        assert kind_of(view, column) == (kinds | {"double precision": "number"})[name], (view, column)


@pytest.mark.parametrize(
    ("where", "documents", "waiting", "answered"),
    [
        ("id < 'T200'", 2, 2, 2),
        ("cast(id as integer) < 100", 1, 1, 1),
        ("id LIKE 'T1%' OR id IN ('2', '3')", 1, 2, 2),
        ("id BETWEEN 'T' AND 'U'", 2, 1, 1),
        ("metadata->>'n' > 5", 1, 1, 1),
        ("id NOT IN (SELECT document FROM document_labels WHERE document <> '1')", 1, 0, 0),
        ("(id IN ('1', 'T100')) = false", 1, 0, 0),
        ("lower(id) NOT IN ('1', 't100')", 1, 0, 0),
        ("id NOT LIKE 'T%' ESCAPE '!'", 1, 0, 0),
        ("id <> '1'", 2, 0, 0),
        ("id IS NOT NULL", 3, 0, 0),
        ("metadata->>'n' IS NULL", 2, 0, 0),
        ("text IS NULL", 0, 0, 0),
        ("NOT EXISTS (SELECT 1 FROM document_labels WHERE document = id)", 0, 0, 0),
    ],
)
@pytest.mark.slow
def test_only_a_condition_about_absence_spares_the_inbox_and_answers(
    store, where, documents, waiting, answered
):
    store.train(
        [
            Document("rocket", ("space",), "1", {"n": 9}),
            Document("soup", ("food",), "T100"),
            Document("moon", ("space",), "T300"),
        ]
    )
    store.add_to_inbox([Document("comet", id="2", metadata={"n": 10}), Document("bread", id="T101")])
    store.classify([Document("star", id="3", metadata={"n": 11}), Document("pie", id="T102")], save=True)
    assert store.remove(where=where, yes=True).removed == documents
    [left] = store.sql(
        "select (select count(*) from inbox) as waiting, count(distinct document) as answered "
        "from predictions"
    )
    assert left == {"waiting": 2 - waiting, "answered": 2 - answered}


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("metadata ->> 'day' >= '2026-03'", "metadata ->> 'day' >= '2026-03'"),
        ("metadata->'a'->>'who' = 'O''Hara -- x' /* Ann */", "metadata->'a'->>'who' = … …"),
        ("id = $$ann$$ or id = E'b\\'ob' /* a /* nested */ Ann */ or true", "id = … or id = … … or true"),
        (
            "metadata->>'n' in (12, 34) or 56 = metadata->>'n'",
            "metadata->>'n' in ( … , … ) or … = metadata->>'n'",
        ),
        ("length(text) between 10 and 200 or id > 12345", "length(text) between 10 and 200 or id > …"),
    ],
)
def test_a_kept_condition_names_nobody(where, kept):
    assert without_values(where) == kept


def test_start_up_does_not_import_the_parser():
    program = "import sys, ngstore.cli.main, ngstore.storage.selection; print('sqlglot' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


# The property test. Each generator returns SQL, and a plain Python function of the metadata that gives
# the same value, with None for NULL. The function is None if the SQL must be refused.

STRINGS = [
    "ann",
    "Ann",
    "Bob",
    "éa",
    "Éa",
    "z",
    "",
    "a%",
    "it's",
    "true",
    "no",
    "9",
    "010",
    "1.5",
    " 7",
    "1e2",
]
NUMBERS = [0, 1, 2, 9, 10, -3, 2019, 1.5, -0.25, 2.0, 0.1, 2**53 + 1]
OPERATORS = {
    "=": operator.eq,
    "<>": operator.ne,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def as_text(value):
    return value if value is None or isinstance(value, str) else json.dumps(value)


def as_number(text):
    text = {"true": "1", "false": "0"}.get(text, text)
    try:
        return Decimal(text)
    except ArithmeticError:
        return None


def as_integer(text):
    number = as_number(text)
    return None if number is None else int(number.to_integral_value("ROUND_HALF_UP"))


def as_boolean(text):
    return {"true": True, "1": True, "false": False, "no": False, "0": False}.get(text)


def strict(function, *operands):
    def evaluate(metadata):
        values = [operand(metadata) for operand in operands]
        return None if None in values else function(*values)

    return evaluate


def either(decisive, *operands):
    """Evaluates OR if `decisive` is True, and AND if it is False, in SQL's three-valued logic."""

    def evaluate(metadata):
        values = [operand(metadata) for operand in operands]
        return decisive if decisive in values else None if None in values else not decisive

    return evaluate


def member(rng):
    key = rng.choice("abc")
    if key == "c":
        sql = rng.choice(["metadata->'c'->>'d'", "metadata #>> '{c,d}'"])
        return sql, lambda metadata: as_text(metadata["c"].get("d"))
    return f"metadata ->> '{key}'", lambda metadata: as_text(metadata.get(key))


def constant(rng, kind):
    if kind == "text":
        text = as_text(rng.choice([*STRINGS, *NUMBERS, False]))
        return "'" + text.replace("'", "''") + "'", lambda _: text
    if kind == "number":
        number = rng.choice(NUMBERS)
        return str(number), lambda _: Decimal(str(number))
    truth = rng.random() < 0.5
    return str(truth), lambda _: truth


def operand(rng, kind):
    sql, text = member(rng)
    choices = {
        "text": [(sql, str), (sql, str), (f"lower({sql})", str.lower), (f"upper({sql})", str.upper)],
        "number": [
            (sql, as_number),
            (sql, as_number),
            (f"cast({sql} as numeric)", as_number),
            (f"cast({sql} as integer)", as_integer),
            (f"length({sql})", len),
            (
                f"({sql})::int / 2",
                lambda x: None if as_integer(x) is None else int(Decimal(as_integer(x)) / 2),
            ),
        ],
        "boolean": [(sql, as_boolean), (f"({sql})::boolean", as_boolean)],
    }
    sql, function = rng.choice(choices[kind])
    return sql, strict(function, text)


def predicate(rng):
    kind = rng.choice(["text", "text", "number", "number", "boolean"])
    (sql, value), (first_sql, first), (second_sql, second) = (
        operand(rng, kind),
        constant(rng, kind),
        constant(rng, kind),
    )
    form = rng.choices(["left", "right", "between", "in", "null", "like", "bad"], [6, 6, 3, 3, 2, 3, 1])[0]
    symbol = rng.choice(list(OPERATORS))
    if form == "left":
        return f"{sql} {symbol} {first_sql}", strict(OPERATORS[symbol], value, first)
    if form == "right":
        return f"{first_sql} {symbol} {sql}", strict(OPERATORS[symbol], first, value)
    if form == "between":
        bounds = strict(operator.ge, value, first), strict(operator.le, value, second)
        return f"{sql} BETWEEN {first_sql} AND {second_sql}", either(False, *bounds)
    if form == "in":
        tests = strict(operator.eq, value, first), strict(operator.eq, value, second)
        return f"{sql} IN ({first_sql}, {second_sql})", either(True, *tests)
    sql, text = member(rng)
    if form == "null":
        return f"{sql} IS NULL", lambda metadata: text(metadata) is None
    if form == "like":
        pattern = "".join(rng.choices(["%", "%", "_", "a", "A", "é", "n", "1", "t"], k=rng.randint(1, 3)))
        word, flags = rng.choice([("LIKE", 0), ("ILIKE", re.IGNORECASE)])
        regex = re.compile(pattern.replace("%", ".*").replace("_", "."), flags)
        return f"{sql} {word} '{pattern}'", strict(lambda x: bool(regex.fullmatch(x)), text)
    return rng.choice([f"({sql})::int {symbol} 'ann'", f'{sql} {symbol} "ann"', f"({sql}) / 2 = 1"]), None


def condition(rng, depth):
    form = rng.choice(["test", "NOT", "AND", "OR"]) if depth else "test"
    if form == "test":
        return predicate(rng)
    sql, left = condition(rng, depth - 1)
    if form == "NOT":
        return f"NOT ({sql})", left and strict(operator.not_, left)
    other_sql, right = condition(rng, depth - 1)
    return f"({sql}) {form} ({other_sql})", left and right and either(form == "OR", left, right)


@pytest.mark.slow
def test_generated_conditions_select_what_plain_python_selects(open_stores):
    rng = random.Random(25)
    values = [*STRINGS, *NUMBERS, True, False, True, False, None]
    records = {
        f"d{n}": {"a": value, "c": {"d": rng.choice(values)}} | ({"b": rng.choice(values)} if n % 4 else {})
        for n, value in enumerate(values)
    }
    stores = open_stores([Document(id, ("x",), id, metadata) for id, metadata in records.items()])
    refused = partial = 0
    for _ in range(300):
        where, evaluate = condition(rng, depth=2)
        if evaluate is None:
            refused += 1
            for store in stores.values():
                with pytest.raises(InputError):
                    selected(store, where)
            continue
        expected = {id for id, metadata in records.items() if evaluate(metadata)}
        partial += 0 < len(expected) < len(records)
        for name, store in stores.items():
            assert selected(store, where) == expected, (name, where)
    assert refused >= 10
    assert partial >= 200
