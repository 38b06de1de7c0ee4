import gzip
import lzma
import mailbox
from email.message import EmailMessage

import pytest
from support.archives import tarred, zipped
from support.helpers import labels

from ngstore import NgstoreError, Reader, ReadOptions
from ngstore.readers import streams
from ngstore.readers.markup import visible_text
from ngstore.readers.options import TEXTS

CSV = b"text,label\nhi,a\n"


@pytest.fixture(params=[zipped, tarred])
def pack(request):
    return request.param


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a/1": b"x", "ş/2": b"y", "README": b"z"}, [("x", "a"), ("y", "ş")]),
        ({"all/a/1": b"x", "all/b/2": b"y", "__MACOSX/all/a/._1": b"\0"}, [("x", "a"), ("y", "b")]),
        ({"a/1.txt": b"x", "a/2.txt": b"y", "../b/3.txt": b"z"}, [("x", "a"), ("y", "a")]),
        ({"data/t.csv.gz": gzip.compress(CSV), "data/LICENSE": b"z"}, [("hi", "a")]),
    ],
)
def test_an_archive_is_read_as_what_it_unpacks_to(read_rows, pack, files, expected, tmp_path):
    assert [row[1:] for row in read_rows("download", pack(files))] == expected
    assert [path.name for path in tmp_path.iterdir()] == ["download"]


def test_of_several_tables_one_must_be_named(read_rows, pack, tmp_path):
    with pytest.raises(NgstoreError, match=r"name one, as in .*data/test\.csv"):
        read_rows("data", pack({"train.csv": CSV, "test.csv": CSV.replace(b"hi", b"ho")}))
    assert [d.text for d in Reader([tmp_path / "data" / "train.csv"])] == ["hi"]
    assert sorted(d.text for d in Reader([tmp_path / "data"], ReadOptions(input_format="csv"))) == [
        "hi",
        "ho",
    ]
    with pytest.raises(NgstoreError, match=r"holds no dev\.csv"):
        list(Reader([tmp_path / "data" / "dev.csv"]))


def test_a_cut_archive_and_a_bomb_are_refused(read_rows, pack, monkeypatch):
    with pytest.raises(NgstoreError, match="cut short"):
        read_rows("t", pack({"a/1": b"x", "b/2": b"y"})[:-30])
    monkeypatch.setattr(streams, "EXEMPT_BYTES", 1_000_000)
    for content in (b"a" * 900_000, lzma.compress(b"a" * 900_000)):
        with pytest.raises(NgstoreError, match="unpacks to more than"):
            read_rows("t", pack({f"a/{n}": content for n in range(3)}))


def message(subject, body, **settings):
    made = EmailMessage()
    made["Subject"], made["From"], made["X-Team"] = subject, "ann@example.com", "red"
    made.set_content(body, **settings)
    return made


def test_the_body_is_the_plain_part_or_else_the_html_and_never_an_attachment(read_rows):
    both, page = (
        message("Ödeme", "ğüş", charset="iso-8859-9"),
        message("s", "<p>one<br>two &amp;</p>", subtype="html"),
    )
    both.add_alternative("<p>other</p>", subtype="html")
    page.add_attachment("attached", filename="a.txt")
    undeclared = "Subject: çay\nFrom: <<@\n\nhâlâ gelmedi".encode()
    padded = b"Content-Transfer-Encoding: base64 \n\naGk="
    found = [read_rows("m.eml", bytes(x), TEXTS)[0][1] for x in (both, page, undeclared, padded)]
    assert found == ["Ödeme\nğüş", "s\none\ntwo &", "çay\nhâlâ gelmedi", "hi"]


def test_a_mailbox_with_headers_as_columns(tmp_path):
    box = mailbox.mbox(tmp_path / "inbox")
    for text in ("From here on\n", "second"):
        box.add(message("s", text))
    box.close()
    options = ReadOptions(text_columns=("body",), label_column="x-team", keep_columns=("from",))
    first, second = Reader([tmp_path / "inbox"], options)
    assert (first.text, first.labels, first.metadata) == (
        "From here on",
        ("red",),
        {"from": "ann@example.com"},
    )
    box = mailbox.mbox(tmp_path / "inbox")
    box.remove(0)
    box.close()
    assert [d.id for d in Reader([tmp_path / "inbox"], options)] == [second.id]


def test_a_maildir_message_keeps_its_id_when_it_is_read_or_moved(store, tmp_path):
    root = mailbox.Maildir(tmp_path / "Maildir")
    root.add(message("unsorted", "x"))
    key = root.add_folder("Billing").add(message("s", "y"))
    root.add_folder("Shipping")
    assert store.train(tmp_path / "Maildir").unlabelled == 1
    [name] = labels(store)
    (tmp_path / "Maildir/.Billing/new" / key).rename(tmp_path / "Maildir/.Shipping/cur" / f"{key}:2,S")
    store.train(tmp_path / "Maildir", sync=True)
    assert labels(store) == {name: ["Shipping"]}


def test_visible_text():
    page = "<title>T</title><script>no</script><h1>A <b>b</b>old\n word</h1><!-- no --><p hidden>no<td>x</p>"
    assert visible_text(page.replace("<td>x", "") + "<table><td>1<td>2</table>") == "T\nA bold word\n1\n2"
    assert visible_text("<div>" * 3000 + "deep") == "deep"


def test_a_plain_tar_that_is_cut_or_damaged_between_two_files_is_refused(read_rows):
    whole = lzma.decompress(tarred({f"a/{n}": b"x" for n in range(4)}))
    for broken in (whole[:2048], whole[:2100], whole[:2050] + b"!" + whole[2051:]):
        with pytest.raises(NgstoreError, match="damaged or cut short"):
            read_rows("t.tar", broken)


def test_mail_that_is_not_in_the_charset_that_it_names(read_rows):
    german = "Viele Grüße aus München, die Lieferung ist schön angekommen"
    for charset, real, text in [
        ("gb2312", "gbk", "朱镕基"),
        ("iso-8859-1", "cp1252", "it’s €5"),
        ("utf-8", "cp1252", german),
    ]:
        data = f"Content-Type: text/plain; charset={charset}\n\n{text}".encode(real)
        assert read_rows("m.eml", data, TEXTS)[0][1] == text
    assert read_rows("m.eml", f"Subject: {german}\n\n".encode("cp1252"), TEXTS)[0][1] == german


def test_no_part_of_a_body_is_lost(read_rows):
    made = message("s", "From Monday at 10:30 until 12 we are closed.\nNote: really")
    made.add_attachment(b"x", "image", "png", disposition="inline")
    made.add_attachment("and after the image", disposition="inline")
    [(_, text)] = read_rows("t.mbox", b"From - Thu Dec 31 20:18:42 2026\n" + bytes(made), TEXTS)
    assert text == "s\nFrom Monday at 10:30 until 12 we are closed.\nNote: really\nand after the image"
    assert visible_text('<head><script src="a.js"/></head><p>seen') == "seen"
