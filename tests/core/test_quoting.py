"""A writer's own words are told from quoted replies, signatures and footers."""

import sys
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.helpers import ROOT

from ngstore import Store
from ngstore.api import Passage, passages
from ngstore.core.quoting import phrases, shapes

OWN = "I was charged twice this month."
OTHER = "Your parcel has left our warehouse, and the courier will deliver it."
ANN = "Ann Lee <ann@example.com>"


def own(text):
    """Return the writer's own words, with single spaces."""
    return " ".join(" ".join(part.text for part in passages(text) if part.is_own).split())


def without_blank_lines(text):
    """Return a text as it is read from HTML."""
    return "\n".join(filter(str.strip, text.splitlines()))


ATTRIBUTIONS = [
    f"On Mon, Jan 8, 2024 at 10:22\u202fAM {ANN} wrote:",
    "On Mon, Jan 8, 2024 at 10:22 AM Ann Lee of Customer Services <\nann@example.com> wrote:",
    f"On Mon, Jan 8, 2024 at 10:22 AM Customer Services, {ANN}\nwrote:",
    "On 1/8/24 10:22, Ann Lee wrote:",
    "On 8 Jan 2024, Ann Lee wrote:",
    "On Monday the shop wrote:",
    "On Oct 6, 2015, at 9:36 PM, Ann <ann@example.com<mailto:ann@example.com>> wrote:",
    f"---- On Mon, 08 Jan 2024 10:22:00 +0100 {ANN} wrote ----",
    f"{ANN} wrote on 08/01/2024 10:22:01:",
    f"Quoting {ANN}:",
    "ann@example.com wrote:",
    "Ann Lee schrieb am 08.01.2024:",
    f"2014-12-11 23:51 GMT+02:00 {ANN}:",
    "Am 08.01.24 um 10:22 schrieb Ann Lee:",
    "Le 08/01/2024 à 10:22, Ann Lee a écrit\xa0:",
    "El lun, 8 ene 2024 a las 10:22, Ann (<ann@example.com>) escribió:",
    f"{ANN}, 8 Oca 2024 Pzt, 10:22 tarihinde şunu\nyazdı:",
    f"пн, 8 янв. 2024 г. в 10:22, {ANN}:",
    f"ma 8. tammik. 2024 klo 10.22 {ANN} kirjoitti:",
    "在 2024/1/8 10:22, 王伟 写道：",
    f"2024年1月8日(月) 10:22 {ANN}:",
    f"2024년 1월 8일 (월) 오전 10:22, {ANN}님이 작성:",
    f"\u202bفي الاثنين، ٨ يناير ٢٠٢٤ في ١٠:٢٢ كتب {ANN}:\u202c",
    f"Ar Llun, 8 Ion 2024 am 10:22 ysgrifennodd {ANN}:",
]

HEADERS = [
    "-----Original Message-----",
    "‐‐‐‐‐‐‐ Original Message ‐‐‐‐‐‐‐",
    "------------------ 原始邮件 ------------------",
    "##- Please type your reply above this line -##",
    "##- Bitte oberhalb dieser Zeile antworten -##",
    "-----Mesazhi origjinal-----\nNga: Ann\nDërguar: e hënë\nPër: Bob",
    "________________________________\nOddi: Ann\nAnfon: dydd Llun\nAt: Bob",
    "--- Please reply above this line ---",
    f">>> {ANN} 1/8/2024 10:22 AM >>>",
    f"________________________________\nFrom: {ANN}\nSent: Monday, January 8, 2024 10:22\nSubject: Order",
    "From: Ann Lee\nSent: Monday\nTo: Bob\nSubject: Order",
    "*From:* Ann Lee\n*Sent:* Monday\n*To:* Bob",
    "De : Ann Lee\nEnvoyé : lundi 8 janvier\nÀ : Bob\nObjet : Commande",
    "发件人：王伟\n发送时间：2024年1月8日\n主题：订单",
    "From:\nAnn Lee\nDate:\n8 January 2024\nSubject:\nOrder",
    "Date: Mon, 8 Jan 2024 10:22\nSubject: Order\nFrom: ann@example.com\nTo: bob@example.com",
    f"-----Neges Wreiddiol-----\nOddi wrth: {ANN}\nAnfonwyd: 8 Ionawr 2024 10:22\nPwnc: Archeb",
    f"Gesendet: Montag, 08. Januar 2024 um 10:22 Uhr\nVon: {ANN}\nAn: bob@example.com\nBetreff: Bestellung",
]

FORWARD = f"---------- Forwarded message ---------\nFrom: {ANN}\nDate: Mon, Jan 8, 2024\nSubject: Order"
COMMENT = "Hi team, could one of you please have a look at the mail below and get back to her today?"

SIGNATURES = [
    "-- \nAnn",
    "--",
    "Best regards,\nAnn Lee",
    "Kind regards",
    "Thanks & Regards\nAnn",
    "Best regards / Mit freundlichen Grüßen",
    "Thanks,\nAnn",
    "thanks,\nann",
    "Thank you!\n\nDr. Ann Lee, PhD",
    "Cheers, Ann",
    "Best regards, Ann Lee, Deliveries and Returns Department, Example Shop",
    "-Ann",
    "Example Ltd. Registered in England No. 123456.",
    "Beste Grüße aus Köln\nJürgen von Berg",
    "Cordialement,",
    "Je vous prie d'agréer, Madame, Monsieur, l'expression de mes salutations distinguées.\nMarie Dupont",
    "Dans l’attente de votre réponse, veuillez agréer mes salutations.",
    "İyi çalışmalar,\nAyşe",
    "С уважением, Иван Петров",
    "此致\n敬礼",
    "よろしくお願いいたします。",
    "Cofion cynnes,\nSiân Jones",
    "Sent from my iPhone",
    "Sent from my phone, please excuse any typos",
    "Get Outlook for iOS<https://aka.ms/o0ukef>",
    "Sent from my Verizon, Samsung Galaxy smartphone",
    "Von meinem iPad gesendet",
    "iPhone'umdan gönderildi",
    "发自我的iPhone",
    "Ann Lee\nTel: +44 20 7946 0123",
    "Ann Lee\nSenior Account Manager",
    "Ann Lee | Deliveries | Example",
    "— Ann Lee",
    "________________",
    "---",
    "**************************",
    "CONFIDENTIALITY NOTICE",
    "This email and any files sent with it\nare confidential.",
    "If you are not the intended recipient, delete it.",
    "Bu e-posta ve ekleri gizlidir.",
]


@pytest.mark.parametrize("mark", ["> ", ">", "  > ", "|> ", "&gt; ", ""])
@pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n\r\n"])
def test_a_quote_begins_at_its_attribution(mark, gap):
    for attribution in ATTRIBUTIONS:
        assert own(gap.join([OWN, attribution, f"{mark}{OTHER}\n{mark}Goodbye"])) == OWN, attribution


@pytest.mark.parametrize("header", HEADERS)
def test_everything_after_a_header_is_quoted(header):
    text = f"{OWN}\n\n{header}\n\n{OTHER}\n\nP.S. We are closed on Sunday."
    assert own(text) == own(without_blank_lines(text)) == OWN


@pytest.mark.parametrize("signature", SIGNATURES)
def test_a_signature_takes_the_footer_with_it(signature):
    text = f"Hi team,\n\n{OWN}\n\n{signature}\n{OTHER}"
    assert own(text) == own(without_blank_lines(text)) == f"Hi team, {OWN}"
    assert own(f"{text}\n\n{ATTRIBUTIONS[0]}\n> {OTHER}") == f"Hi team, {OWN}"


@pytest.mark.parametrize(
    "marker",
    [
        *(
            " ".join(line.split()) + " >"
            for line in ATTRIBUTIONS
            if line.startswith(("On M", "Am", "Le", "El"))
        ),
        ATTRIBUTIONS[0],
        "-----Original Message-----",
        "##- Please type your reply above this line -##",
        f"From: {ANN} Sent: 8 January 2024 10:22 To: Bob Subject: Order",
        "________________________________",
        "-- Ann Lee",
        "Best regards, Ann Lee",
        "Thanks, Ann Lee",
        "Mit freundlichen Grüßen Jürgen Müller",
        "Ann Lee Account Manager Tel: +44 20 7946 0123",
        "Sent from my iPhone",
        "This email is confidential.",
    ],
)
def test_a_strong_marker_shows_without_line_breaks(marker):
    assert own(f"{OWN} {marker} {OTHER}") == OWN
    assert own(f"Payment\n  {OWN} {marker} {OTHER}\n") == f"Payment {OWN}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Ann wrote:\n> {OTHER}\n\n{OWN}\n\n-- \nBob", OWN),
        (f"Ann wrote:\n> Which card?\nThe blue one.\n> When?\n{OWN}", f"The blue one. {OWN}"),
        (f"Ann wrote:\n| Which card?\nThe blue one.\n| When?\n{OWN}", f"The blue one. {OWN}"),
        (f"See below.\n\nThanks,\nBob\n\nAnn wrote:\n> When?\n{OWN}", f"See below. {OWN}"),
        (f"{OWN}\n\n> {ATTRIBUTIONS[0]}\n> \n> {OTHER}", OWN),
        (f"{OWN}    On Monday, January 8, 2024, 10:22 AM, {ANN} wrote:  \n\n{OTHER}", OWN),
        (f"The app gives me this odd message:\n> {OTHER}", "The app gives me this odd message:"),
        (
            f"I paid for all of it on 5/1/2024\n{ATTRIBUTIONS[3]}\n> {OTHER}",
            "I paid for all of it on 5/1/2024",
        ),
        (
            f"{OWN}\n\nRegards,\nBob\n\nP.S. It is the\nblue card.\n\n{OTHER}",
            f"{OWN} P.S. It is the blue card.",
        ),
        (f"Error Desk wrote:\n> {OTHER}\n{OWN}", OWN),
        (f"> {OTHER}\n\n{OWN}", OWN),
        (f"I get an error:\n> declined\n\nAnn wrote:\n> {OTHER}", "I get an error: > declined"),
        (f"Two things\n--\nmy card\n--\nmy pin\n--\nAnn Lee\n{OTHER}", "Two things -- my card -- my pin"),
        (f"{OWN}\n--\nAnn Lee\n--\n{OTHER}", OWN),
        (f"{OWN}\n-- \n{OTHER}\n-- \n{OTHER}", OWN),
        (f"{OWN} Thanks,\nBob Smith\n{OTHER}", f"{OWN} Thanks,"),
        (f"From: Bob\nSubject: Card\n\n{OWN}\n> {OTHER}", f"From: Bob Subject: Card {OWN}"),
    ],
)
def test_own_words_are_kept_wherever_they_are(text, expected):
    assert own(text) == expected


@pytest.mark.parametrize(
    "above",
    [
        *(f"{comment}\n\n{FORWARD}" for comment in ["", "FYI", "Problem with my account", COMMENT]),
        f"Fwd: Order\n{COMMENT}\n\n{FORWARD}",
        f"FW: Order\n{COMMENT}\n\n{HEADERS[9]}",
        f"WG: Order\n{COMMENT}\n\n{HEADERS[0]}\nFrom: {ANN}\nSent: 8 January 2024 10:22",
        f"{COMMENT}\n\n{FORWARD}\n\n{COMMENT}\n\n{FORWARD}",
    ],
)
@pytest.mark.parametrize(
    "rest",
    ["", f"Best regards,\nAnn Lee\n{OTHER}", f"{ATTRIBUTIONS[0]}\n> {OTHER}", f"{HEADERS[9]}\n\n{OTHER}"],
)
def test_a_forwarded_message_is_own_without_its_signature_and_quotes(above, rest):
    text = f"{above}\n\n{OWN}\n\n{rest}"
    said = [
        line for line in above.splitlines() if not line.startswith(("--", "__", "From:", "Date:", "Sent:"))
    ]
    assert own(text) == own(without_blank_lines(text)) == " ".join(" ".join([*said, OWN]).split())
    subject, _, body = text.partition("\n")
    assert own(subject + "\n" + " ".join(body.split())).endswith(OWN)


def test_a_signed_comment_does_not_hide_what_it_forwards():
    text = f"{COMMENT}\n\nBest regards,\nBob Smith\n\n{FORWARD}\n\n{OWN}"
    assert own(text) == f"{COMMENT} Subject: Order {OWN}"
    assert own(" ".join(text.split())).endswith(OWN)


def test_a_forward_of_a_forward_is_told_by_its_subject():
    first = HEADERS[9].replace("Subject: ", "Subject: FW: ")
    text = f"FW: Order\n{COMMENT}\n\n{first}\n\n{COMMENT}\n\n{HEADERS[9]}\n\n{OWN}\n\n{HEADERS[9]}\n\n{OTHER}"
    assert own(text).endswith(OWN)


@pytest.mark.parametrize(
    "rest", ["", f"> Best regards,\n> Ann\n> {OTHER}", f"> {ATTRIBUTIONS[0]}\n>> {OTHER}"]
)
@pytest.mark.parametrize("mark", ["", "> "])
def test_a_forward_with_marked_lines_is_split_too(mark, rest):
    kept = f"{COMMENT}\n\n{mark}Begin forwarded message:\n>\n> From: {ANN}\n> Subject: Order\n>\n> {OWN}\n>\n"
    assert own(kept + rest).replace("> ", "").rstrip(" >") == f"{COMMENT} Subject: Order {OWN}"


def test_a_forward_inside_a_quoted_reply_is_quoted():
    text = f"{OWN}\n\n{HEADERS[9]}\n\nFYI\n\n{FORWARD}\n\n{OTHER}"
    assert own(text) == own(f"Re: Fwd: Order\n{text}").removeprefix("Re: Fwd: Order ") == OWN
    assert own(" ".join(text.split())) == OWN


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n \n",
        f"> {OTHER}",
        f"Re: Order\nHi,\n\n{ATTRIBUTIONS[0]}\n> {OTHER}",
        f"Re: Order\n{HEADERS[9]}\n\n{OTHER}",
        f"{ATTRIBUTIONS[0]} > {OTHER} {OWN}",
        f"{ANN} wrote on 08/01/2024 10:22: > {OTHER} {OWN}",
        f"Payment\nHi team,\nAnn Lee here\n{OWN}",
        f"Payment\n\nThanks\n\n{OWN}\n{OTHER}",
        f"Re: Order\nThanks, Ann\n{OWN}",
        f"It works now. Thanks, I will try it -- Monday at the latest. {OWN}",
        f"Payment\n\nThis email that you sent names the wrong recipient.\n{OWN}",
        f"Payment\n\nSent from my phone, the money never arrived.\n{OWN}",
        f"Zahlung\n\nIch habe Ihnen eine E-Mail gesendet\n{OWN}",
        f"Ödeme\n\nTelefonuma kod gönderildi\n{OWN}",
        f"付款\n\n获取手机验证码失败\n{OWN}",
        f"{OWN}\n\n-----BEGIN PGP MESSAGE-----\n{OTHER}",
        "Help\nThe app shows:\n> top up was reverted\n> try again\nWhat is this?",
        "Help\nTwo things\n--\nmy card is lost\n--\nand my pin is blocked",
        f"Carte\n\nJe vous prie de bloquer ma carte.\n{OWN}",
        "SELECT 1;\n\n-- Count the cards\nSELECT 2;",
        f"{OWN}\n\n-Visa\n-Mastercard\n{OTHER}",
        f"The error was logged on 2024-01-08 at 10:22:\n{OTHER}",
        f"Physics\n\nIn 1905, Einstein wrote:\n\n{OTHER}",
        f"It took\n>5 days\n>:( and more.\n{OWN}",
        f"# Payments\n\n{OWN}\n\n---\n\n## Steps\n\n{OTHER}",
        f"{OWN}\n\n---\n\n{OTHER}",
        f"Payments\n====================\n{OWN}\n\nSteps\n-----\n{OTHER}",
        f"I get this:\n--------------------\n{OTHER}",
        f"{OWN}\n\n| card | sum |\n| --- | --- |\n| blue | 20 |",
        "It fails:\n>>> 1 / 0\nZeroDivisionError\n>>> 2\n2",
        f"{OWN}\n```\n> npm test\n--\nSELECT 1\n```\n{OTHER}",
        "colours = [\n    RED,\n    GREEN,\n    BLUE\n]",
        f"Fix the parser\n\n{OWN}\n\nSigned-off-by: {ANN}\nReviewed-by: {ANN}",
        f"New request\n----------------\nName: Ann Lee\nEmail: ann@example.com\nMessage: {OWN}",
        f"New request\nFrom: {ANN}\nSubject: Payment\n\nMessage Body:\n{OWN}",
        f"My journey\nFrom: London\nTo: Paris\nDate: 8 January 2024\n{OWN}",
        f"[10:22] Ann: hello\n[10:23] Bob: thanks\n[10:24] Ann:\n{OWN}",
        f"I have these:\n\nBlue Card\nGold Card\n{OWN}",
        f"{OWN}\n\nSteps To Reproduce\nOpen the page at https://example.com and then pay",
    ],
)
def test_other_texts_are_left_whole(text):
    assert passages(text) == [Passage(text, is_own=True)]


def test_html_mail_is_split_as_it_is_read(tmp_path):
    (tmp_path / "billing").mkdir()
    (tmp_path / "billing" / "1.eml").write_text(
        f"Subject: Re: Order\nContent-Type: text/html\n\n<div>{OWN}</div><div><br></div>"
        '<div class="gmail_quote"><div>On Mon, Jan 8, 2024 at 10:22 AM Ann &lt;<a>ann@example.com</a>&gt; '
        f"wrote:<br></div><blockquote>{OTHER}</blockquote></div>"
    )
    with Store(tmp_path / "store.db") as store:
        store.train([("hello", "other"), ("card", "billing")])
        ((record, _),) = store.classify_files(tmp_path / "billing" / "1.eml")
    assert own(record.text) == f"Re: Order {OWN}"


def test_the_benchmarks_mail_is_split_into_its_tickets(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    import mail

    for name in ("mail", "mail_styles", "measuring"):
        del sys.modules[name]
    tickets = [OWN, OTHER, "Where is my new card?", "How do I change my PIN?"] * 50
    mails = mail.messy(tickets, seed=0)
    assert mails == mail.messy(tickets, seed=0) != mail.messy(tickets, seed=1)
    assert 120 < sum(map(str.__ne__, mails, tickets)) < 160
    assert list(map(own, mails)) == tickets
    assert list(map(own, footed := mail.with_unmarked_footer(tickets, seed=0))) == [
        " ".join(text.split()) for text in footed
    ]


def test_each_phrase_is_listed_as_it_is_looked_up():
    for name, listed in vars(phrases).items():
        if isinstance(listed, frozenset) and name != "ATTRIBUTION_STARTS":
            assert {shapes.key(phrase) for phrase in listed} == listed, name


PIECES = [OWN, ">", ":", "|", "```", "P.S.", "Fwd:", "Hi,", "Tel:", *ATTRIBUTIONS, *HEADERS, *SIGNATURES]
PIECES += [FORWARD, "Begin forwarded message:", "The app shows:"]
SPACES = ["", " ", "  ", "\n", "\n", "\n\n", "\r", "\r\n", "\t", "\xa0", "\x0c", "\x1c", "\x85", "\u2028"]


@settings(max_examples=150, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(PIECES) | st.text(max_size=4), st.sampled_from(SPACES)), max_size=9)
)
def test_passages_alternate_and_join_to_the_text(pieces):
    text = "".join(piece + space for piece, space in pieces)
    found = passages(text)
    assert "".join(part.text for part in found) == text
    assert any(part.is_own for part in found)
    for before, after in pairwise(found):
        assert before.is_own != after.is_own
        assert before.text[-1].isspace()
        assert before.text.strip() and after.text.strip()


@pytest.mark.slow
@pytest.mark.parametrize("start", ["", f"{OWN}\n\nHello\n"])
def test_huge_repetitive_texts_are_split(start):
    """A rule that took quadratic time would not finish."""
    repeated = [
        " ",
        "\n",
        "-",
        "--- ",
        "a",
        "a@",
        "<",
        "1",
        "1 ",
        "a:",
        "a: b\n",
        ">\n",
        "> a\nb\n",
        "Thanks, ",
    ]
    for unit in [
        *repeated,
        "Thanks,\n",
        " On Mon, ",
        "wrote: ",
        "```\n",
        "-----\n",
        f"{HEADERS[0]}\n",
        "A\n\n",
    ]:
        text = start + unit * (20_000_000 // len(unit))
        assert "".join(part.text for part in passages(text)) == text
