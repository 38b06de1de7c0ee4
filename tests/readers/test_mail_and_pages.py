"""Mail and web pages as programs really write them, and small ones that would take long to parse."""

import base64
import json
import shutil

import pytest
from support.helpers import INPUTS, labels, run, spawn
from support.limits import limit_resources

from ngstore import Document, NgstoreError, Reader, ReadOptions
from ngstore.core.documents import id_for
from ngstore.readers.folders import folder_tag
from ngstore.readers.markup import visible_text
from ngstore.readers.options import TEXTS

MAILBOXES = INPUTS / "mailboxes"
ENVELOPE = "From - Thu Dec 31 20:18:42 2026\n"
ENCLOSED = "Subject: =?utf-8?q?=C3=A7ay?=\nContent-Type: text/html\n\n<p>green tea</p>"


@pytest.fixture
def texts_of(read_rows):
    return lambda name, content: [row[1] for row in read_rows(name, content, TEXTS)]


def encoded(data, charset):
    return f"=?{charset}?B?{base64.b64encode(data).decode()}?="


def multipart(*parts):
    return (
        "Subject: s\nContent-Type: multipart/mixed; boundary=b\n" + "\n--b\n".join(["", *parts]) + "\n--b--"
    )


def stored_texts(store):
    return {x.text: x.labels for x in store.documents().documents}


@pytest.mark.parametrize(
    ("charset", "codec", "text"),
    [
        ("gb2312", "gbk", "朱镕基"),
        ("ks_c_5601-1987", "cp949", "똠방각하"),
        ("windows-874", "cp874", "ใบแจ้งหนี้"),
        ("Shift_JIS", "cp932", "①髙橋"),
        ("iso-8859-1", "cp1252", "it’s €5"),
        ("iso-2022-jp", "iso-2022-jp", "請求書"),
        ("utf-8*tr", "utf-8", "Ödeme"),
        ("unknown-8bit", "utf-8", "Ödeme gecikti"),
    ],
)
def test_an_encoded_subject_is_decoded_as_the_body_is(texts_of, charset, codec, text):
    data = text.encode(codec)
    subject = f"Re: {encoded(data[:3], charset)}\r\n {encoded(data[3:], charset)} ok"
    headers = f'Subject: {subject}\r\nContent-Type: text/plain; charset="{charset}"\r\n\r\n'
    assert texts_of("m.eml", headers.encode() + data) == [f"Re: {text} ok\n{text}"]


@pytest.mark.parametrize("word", ["=?utf-8?b?A?=", "=?utf-8?q?=00=FF=01?=", "=?utf-8?q??=", "=??q?a?="])
def test_a_damaged_encoded_word_does_not_lose_the_message(texts_of, word):
    [text] = texts_of("m.eml", f"Subject: before {word} after\n\nbody")
    assert text.startswith("before ")
    assert text.endswith(" after\nbody")


def test_a_forwarded_message_is_part_of_the_text():
    assert [(x.text, x.labels) for x in Reader([INPUTS / "forwarded"])] == [
        ("Reported as not junk\nPlease learn this.\nLunch\nShall we meet at noon?", ("ham",)),
        ("Reported as junk\nPlease learn this.\nCheap watches\nBuy cheap watches today", ("spam",)),
    ]


@pytest.mark.parametrize("kind", ["message/rfc822", "message/global", "application/octet-stream; name=a.eml"])
def test_an_enclosed_message_is_read_however_it_is_attached(texts_of, kind):
    in_base64 = f"Content-Transfer-Encoding: base64\n\n{base64.encodebytes(ENCLOSED.encode()).decode()}"
    for rest in ("\n" + ENCLOSED, in_base64):
        message = multipart("\nnote", f"Content-Type: {kind}\n{rest}")
        assert texts_of("m.eml", message) == ["s\nnote\nçay\ngreen tea"]


@pytest.mark.parametrize("parameter", ["; boundary=b", ""])
@pytest.mark.parametrize(
    "body", ["hello", "--c\nContent-Type: text/plain\n\nhello\n--c\nContent-Type: image/png\n\nAAAA\n--c--"]
)
def test_a_multipart_whose_boundary_never_appears_keeps_its_body(texts_of, parameter, body):
    assert texts_of("m.eml", f"Subject: s\nContent-Type: multipart/mixed{parameter}\n\n{body}") == [
        "s\nhello"
    ]


def test_the_sample_mailboxes_are_split_at_their_envelopes_alone():
    bare, sentence = (Reader([MAILBOXES / x], needs=TEXTS) for x in ("bare-from.mbox", "from-in-body.mbox"))
    assert [x.text for x in bare] == ["one\nfirst", "two\nsecond", "three\nthird"]
    assert [x.text for x in sentence] == ["one\nHours:\nFrom Mon to Fri 9:00 to 17:00\nbye"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "envelope",
    [
        "From ",
        "From ann@example.com",
        "From 1587@xxx Thu Dec 31 20:18:42 +0000 2026",
        "From ann at example.com  Fri Jan  1 20:18:42 2027",
        "From ann Thu, 31 Dec 2026 20:18:42 +0000",
        "From Thu Dec 31 20:18:42 2026",
        "From - Do Dez 31 20:18:42 2026",
    ],
)
def test_envelopes_and_sentences_that_resemble_them(texts_of, envelope, end):
    body = "Open\n\nFrom Mon to Fri 9:00 to 17:00\nNote: a\n\nFrom Bob\nDate: today\nFrom \nTo: be filled in"
    mailbox = (f"{envelope}\nSubject: s\n\n{body}\n\n" * 2).replace("\n", end)
    assert texts_of("t.mbox", mailbox) == [f"s\n{body}"] * 2


def test_a_moved_message_has_the_label_of_its_new_folder_alone(store, tmp_path):
    assert store.train(MAILBOXES / "thunderbird").left_out == {"marked as deleted": 1}
    assert stored_texts(store) == {
        "invoice\ncharged twice": ["billing"],
        "parcel\nwhere is my parcel": ["shipping"],
    }
    done = run("train", MAILBOXES / "thunderbird", "--db", tmp_path / "other.db")
    assert "Left out 1 row that is marked as deleted." in done.out + done.err


@pytest.mark.parametrize(
    ("header", "kept"),
    [
        ("X-Mozilla-Status: 001b", False),
        ("X-Mozilla-Status2: 00200000", False),
        ("X-Status: AD", False),
        ("X-Mozilla-Status: 8001", True),
        ("X-Status: DELIVERED", True),
        ("\nX-Mozilla-Status: 0008", True),
    ],
)
def test_marks_of_deletion_in_a_mailbox(texts_of, header, kept):
    assert bool(texts_of("t.mbox", f"{ENVELOPE}Subject: s\n{header}\n\nbody")) == kept


def test_a_maildir_message_that_is_trashed_is_counted_and_synced_away(store, tmp_path):
    (folder := tmp_path / "Maildir/.Billing/cur").mkdir(parents=True)
    for name in ("1T:2,S", "2:2,S", "3:2,St"):
        (folder / name).write_text(f"Subject: {name[0]}\n\n")
    store.train(tmp_path / "Maildir")
    (folder / "2:2,S").rename(folder / "2:2,ST")
    assert store.train(tmp_path / "Maildir", sync=True, yes=True).left_out == {"marked as deleted": 1}
    assert sorted(stored_texts(store)) == ["1", "3"]


@pytest.mark.parametrize(
    ("name", "label"),
    [("&ANY-deme", "Ödeme"), ("&U,BTFw-", "台北"), ("R&-D", "R&D")]
    + [(name, name) for name in ("R&D", "Q&A-list", "R&Dev-ops", "Ö&-", "&2AA-")],
)
def test_a_maildir_name_is_decoded_for_the_label_but_not_for_the_id(tmp_path, name, label):
    (folder := tmp_path / f".{name}/cur").mkdir(parents=True)
    (folder / "1:2,S").write_text("Subject: s\n\n")
    [document] = Reader([tmp_path])
    assert (document.labels, document.id.partition("/")[2]) == ((label,), f"{name}/1")


@pytest.mark.parametrize("tag", ["center", "fieldset", "legend", "details", "figure", "hgroup", "menu"])
def test_a_block_separates_the_words_around_it(tag):
    assert visible_text(f"one<{tag}>two</{tag}>three") == "one\ntwo\nthree"


@pytest.fixture
def upgraded(store, tmp_path):
    """Store a mailbox's messages with the ids and texts that 0.2.0 gave them. Return the folder and ids."""
    (folder := tmp_path / "mail").mkdir()
    shutil.copy(MAILBOXES / "read-differently.mbox", folder / "a.mbox")
    rows = map(json.loads, (MAILBOXES / "read-by-0.2.0.jsonl").read_text().splitlines())
    store.train([Document(row["text"], ("a",), row["id"], source=str(folder)) for row in rows])
    return folder, list(labels(store))


def test_erased_mail_stays_out_although_it_is_now_read_differently(store, upgraded):
    folder, ids = upgraded
    store.remove(ids)
    assert store.train(folder).kept_out == 8
    assert labels(store) == {}


def test_corrected_mail_stays_so_although_it_is_now_read_differently(store, upgraded):
    folder, ids = upgraded
    store.relabel(dict.fromkeys(ids, "b"))
    for _ in range(2):
        store.train(folder, sync=True, yes=True)
        assert list(labels(store).values()) == [["b"]] * 8
    assert [x.text for x in store.documents().documents if x.id in ids] == ["unchanged\nplain"]


def test_an_erasure_holds_only_for_the_messages_that_were_in_that_document(store, upgraded):
    folder, _ = upgraded
    store.remove([x.id for x in store.documents().documents if x.text.startswith("bare")])
    assert store.train(folder, sync=True, yes=True).kept_out == 2
    assert len(labels(store)) == 6


@pytest.mark.parametrize(
    ("name", "content", "former_text"),
    [
        ("p.html", "one<center>two</center>", "onetwo"),
        ("m.eml", multipart("\nnote", f"Content-Type: message/rfc822\n\n{ENCLOSED}"), "s\nnote"),
    ],
)
def test_an_erased_upload_stays_out_although_its_text_has_changed(
    store, tmp_path, name, content, former_text
):
    store.train([Document(former_text, ("a",))])
    store.remove([id_for(former_text)])
    (tmp_path / "upload").write_text(content)
    options = ReadOptions(upload_name=name, unlabelled_as="a")
    [document] = Reader([tmp_path / "upload"], options, TEXTS)
    assert store.train([Document(document.text, ("a",), former_ids=document.former_ids)]).kept_out == 1


WORD = "=?utf-8?q?=C3=A7ay?= "
HTML_MAIL = "Content-Type: text/html\n\n"
COSTLY = {
    "subject.eml": (f"Subject: {WORD * 32_400}\n\nbody", "Subject header is longer than the limit"),
    "subject.mbox": (
        f"{ENVELOPE}Subject: {WORD * 32_400}\n\nbody",
        "Subject header is longer than the limit",
    ),
    "allowed.mbox": (f"{ENVELOPE}Subject: {WORD * 4_700}\n\nbody", None),
    "name.eml": (
        f'Content-Type: text/plain; name="{WORD * 32_400}"\n\nbody',
        "Content-Type header is longer",
    ),
    "nested.html": ("<div>" * 200_000, "nested too deeply"),
    "nested.eml": (HTML_MAIL + "<div>" * 200_000, "nested too deeply"),
    "nested.mbox": (ENVELOPE + HTML_MAIL + "<div>" * 200_000, "nested too deeply"),
    "allowed.html": ("<div>" * 14_000 + "deep", None),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", COSTLY)
def test_a_small_costly_file_is_read_or_refused_within_the_cap(tmp_path, name):
    content, cause = COSTLY[name]
    (folder := tmp_path / "in" / "a").mkdir(parents=True)
    (folder / name).write_text(content)
    done = spawn("train", folder.parent, "--db", tmp_path / "s.db", preexec_fn=limit_resources)
    assert done.code == (1 if cause else 0), done.err
    assert not cause or cause in " ".join(done.err.split())


@pytest.mark.parametrize("unit", ["<div>", "<div/>", "<ul><li>", "<span><div></span>", "<p><div></p>", "<b>"])
def test_deep_nesting_is_refused_however_it_is_written(unit):
    with pytest.raises(NgstoreError, match="nested too deeply"):
        visible_text(unit * 20_000)


@pytest.mark.parametrize(
    ("start", "unit"),
    [
        ("", "<p>x"),
        ("", "x<br>"),
        ("", "<div><span>x</div>"),
        ("", "<p>x<svg><path/></svg><!-- <div> --><script>'<div>'</script>"),
        ("<ul>", "<li><font>x"),
        ("<table>", "<tr><td><font>x"),
        ("<table>", "<tr><td><div>x</td></tr>"),
        ("<table>", "<tr><td><div>x"),
    ],
)
def test_a_long_page_with_omitted_end_tags_is_not_taken_for_a_deep_one(start, unit):
    assert visible_text(start + unit * 20_000) == "\n".join("x" * 20_000)


def test_what_was_done_under_an_undecoded_maildir_name_still_holds(store, tmp_path):
    root, documents = tmp_path / "Maildir", []
    for number, name in enumerate(["&ANY-deme", "&ANY-deme", "&AMc-op", "&AMc-ay"]):
        (root / f".{name}/cur").mkdir(parents=True, exist_ok=True)
        (root / f".{name}/cur/{number}:2,S").write_text(f"Subject: {number}\n\n")
        path = f"{folder_tag(root)}/{name}/{number}"
        documents.append(Document(str(number), (name,), path, source=str(root), path=path))
    store.train(documents)
    store.relabel({documents[0].id: "corrected"})
    store.remove_category("&AMc-op", yes=True)
    store.rename_category("&AMc-ay", "tea")
    for _ in range(2):
        store.train(root, sync=True, yes=True)
        assert stored_texts(store) == {"0": ["corrected"], "1": ["Ödeme"], "3": ["tea"]}
