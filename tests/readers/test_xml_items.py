import pytest

from ngstore.errors import InputError
from ngstore.readers.options import LABELLED, TEXTS

FIELDS = "<id>1</id>\n<topic>sport</topic>\n<title>Win</title>\n<text>\n A &amp; B\n</text>\n"
ITEM = f"<item>{FIELDS}</item>\n"
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
LAYOUTS = {
    "no root": ITEM * 2,
    "bare fields": FIELDS * 2,
    "root": f"{DECLARATION}<!DOCTYPE news SYSTEM 'news.dtd'>\n<news>{ITEM * 2}</news>",
    "joined files": (DECLARATION + ITEM) * 2,
    "namespace": f'<news xmlns="urn:news">{ITEM * 2}</news>',
    "feed with fields": f"<feed><title>All</title><topic>x</topic><body>{ITEM * 2}</body></feed>",
    "items called message": f"<all><message>{FIELDS}</message><message>{FIELDS}</message></all>",
    "attributes": '<DOC ID="1" TOPIC="sport"><TITLE>Win</TITLE><TEXT><![CDATA[A & B]]></TEXT></DOC>' * 2,
    "markup": ITEM.replace("A &amp; B", "<body><b>A</b> &amp; B</body>") * 2,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("needs", [LABELLED, TEXTS])
def test_layouts_read_alike(read_rows, layout, needs):
    assert read_rows("t.xml", LAYOUTS[layout], needs) == [("1", "Win\nA & B", "sport")] * 2


@pytest.mark.parametrize("topics", ["<topic>a</topic><topic>b</topic>", "<topics><d>a</d><d>b</d></topics>"])
def test_several_topics_and_paragraphs(read_rows, topics):
    content = f"<item>{topics}<text><p>one</p><p>two</p></text></item>"
    assert read_rows("t.xml", content) == [(None, "one\ntwo", "a", "b")]


def test_text_column_leaves_the_title_out(read_rows):
    assert read_rows("t.xml", ITEM, text_columns=("text",)) == [("1", "A & B", "sport")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f'<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]>{ITEM}', "line 1: .*entities"),
        (ITEM.replace("&amp;", "&"), "line 5: not valid XML"),
        (f"<item>{FIELDS * 2}</item>", "more than one <id>"),
        ("<a><b>hello</b></a>", "no item with a <text>"),
    ],
)
def test_refusals_name_the_cause(read_rows, content, message):
    with pytest.raises(InputError, match=message):
        read_rows("t.xml", content)


def test_a_declared_encoding_binds(read_rows):
    filler = "<item><topic>a</topic><text>plain</text></item>\n" * 6000
    last = "<item><topic>a</topic><text>Kargı</text></item>"
    content = f'<?xml version="1.0" encoding="ISO-8859-9"?><all>{filler}{last}</all>'
    assert read_rows("t.xml", content.encode("iso-8859-9"))[-1] == (None, "Kargı", "a")
    assert read_rows("t.xml", content.replace("ISO-8859-9", "utf-16"))[-1] == (None, "Kargı", "a")
    with pytest.raises(InputError, match="line 6001: some bytes are not in the encoding"):
        read_rows("t.xml", content.replace("ISO-8859-9", "UTF-8").encode("iso-8859-9"))
