"""Writing signatures and quoted replies as common mail clients do, in several languages."""

import textwrap
from collections.abc import Callable
from datetime import datetime, timedelta
from random import Random
from typing import NamedTuple


class Language(NamedTuple):
    """What people and their mail clients write in one language. Alternatives are separated by `|`."""

    names: str
    closings: str
    taglines: str
    #: Templates of the line before a quote, from Gmail, Apple Mail and Thunderbird.
    attributions: str
    #: The names of Outlook's fields for the sender, the time, the recipient and the subject.
    fields: str
    original_message: str
    notice: str


LANGUAGES = [
    Language(
        "Anna Smith|Tom O'Brien|Priya Raman|Dr. James Lee|Chris",
        "Best regards,|Kind regards|Thanks,|Many thanks,|Cheers,|Sincerely,|Thank you!|Have a great day,",
        "Sent from my iPhone|Get Outlook for Android<https://aka.ms/AAb9ysg>|Sent from my Galaxy"
        "|Sent from Yahoo Mail on Android|Sent with Proton Mail secure email.|Sent from Mail for Windows",
        "On {t:%a, %b %d, %Y at %I:%M %p} {name} <{address}> wrote:"
        "|On {t:%d %b %Y, at %H:%M}, {name} <{address}> wrote:|On {t:%m/%d/%y %H:%M}, {name} wrote:"
        "|On {t:%A, %B %d, %Y, %I:%M:%S %p} GMT, {name} <{address}> wrote:"
        "|{name} <{address}> wrote on {t:%d/%m/%Y %H:%M:%S}:"
        "|---- On {t:%a, %d %b %Y %H:%M} {name} wrote ----",
        "From:|Sent:|To:|Subject:",
        "Original Message",
        "This email and any attachments are confidential and intended solely for the addressee.",
    ),
    Language(
        "Jürgen Müller|Katrin von Berg|i. A. Lena Vogt",
        "Mit freundlichen Grüßen|Viele Grüße|Beste Grüße aus Köln|Danke und Gruß",
        "Von meinem iPhone gesendet|Gesendet von Outlook für Android",
        "Am Mo., {t:%d}. Jan. {t:%Y um %H:%M} Uhr schrieb {name} <{address}>:"
        "|Am {t:%d.%m.%y um %H:%M} schrieb {name}:",
        "Von:|Gesendet:|An:|Betreff:",
        "Ursprüngliche Nachricht",
        "Diese E-Mail enthält vertrauliche Informationen und ist nur für den Empfänger bestimmt.",
    ),
    Language(
        "Élodie Martin|Jean-Luc DUPONT",
        "Cordialement,|Bien à vous,|Merci d'avance,|Bonne réception,",
        "Envoyé de mon iPhone|Envoyé depuis mon appareil Galaxy",
        "Le lun. {t:%d} janv. {t:%Y à %H:%M}, {name} <{address}> a écrit :"
        "|Le {t:%d/%m/%Y à %H:%M}, {name} a écrit\xa0:",
        "De :|Envoyé :|À :|Objet :",
        "Message d'origine",
        "Ce message et ses pièces jointes sont confidentiels et réservés à leurs destinataires.",
    ),
    Language(
        "María de la Cruz|Javier Ortega",
        "Saludos cordiales,|Un saludo,|Atentamente,|Gracias,",
        "Enviado desde mi iPhone|Obtener Outlook para iOS",
        "El lun, {t:%d} ene {t:%Y a las %H:%M}, {name} (<{address}>) escribió:"
        "|El {t:%d/%m/%y a las %H:%M}, {name} escribió:",
        "De:|Enviado el:|Para:|Asunto:",
        "Mensaje original",
        "Este mensaje es confidencial y se dirige exclusivamente a su destinatario.",
    ),
    Language(
        "João da Silva|Beatriz Lima",
        "Atenciosamente,|Obrigada,|Att.,",
        "Enviado do meu iPhone",
        "Em seg., {t:%d} de jan. de {t:%Y às %H:%M}, {name} <{address}> escreveu:",
        "De:|Enviada em:|Para:|Assunto:",
        "Mensagem original",
        "Esta mensagem pode conter informação confidencial, para uso exclusivo do destinatário.",
    ),
    Language(
        "Giulia Rossi|Marco De Luca",
        "Cordiali saluti,|Grazie,|Buona giornata,",
        "Inviato da iPhone",
        "Il giorno lun {t:%d} gen {t:%Y alle ore %H:%M} {name} <{address}> ha scritto:",
        "Da:|Inviato:|A:|Oggetto:",
        "Messaggio originale",
        "Le informazioni in questo messaggio sono riservate e a uso esclusivo del destinatario.",
    ),
    Language(
        "Sanne van der Meer|Pieter Bakker",
        "Met vriendelijke groet,|Groeten,",
        "Verstuurd vanaf mijn iPhone",
        "Op ma {t:%d} jan {t:%Y om %H:%M} schreef {name} <{address}>:"
        "|Op {t:%d-%m-%Y om %H:%M} heeft {name} <{address}> het volgende geschreven:",
        "Van:|Verzonden:|Aan:|Onderwerp:",
        "Oorspronkelijk bericht",
        "Dit bericht is vertrouwelijk en uitsluitend bestemd voor de geadresseerde.",
    ),
    Language(
        "Ayşe Yılmaz|İlker Demir",
        "Saygılarımla,|İyi çalışmalar,|Teşekkürler",
        "iPhone'umdan gönderildi|Android için Outlook'u edinin",
        "{name} <{address}>, {t:%d} Oca {t:%Y} Pzt, {t:%H:%M} tarihinde şunu yazdı:"
        "|{t:%d.%m.%Y %H:%M} tarihinde {name} yazdı:",
        "Kimden:|Gönderildi:|Kime:|Konu:",
        "Özgün İleti",
        "Bu e-posta ve ekleri gizlidir ve yalnızca alıcısına yöneliktir.",
    ),
    Language(
        "Иван Петров|Ольга Смирнова",
        "С уважением,|Спасибо!",
        "Отправлено с iPhone|Отправлено из мобильной Почты Mail.ru",
        "пн, {t:%d} янв. {t:%Y} г. в {t:%H:%M}, {name} <{address}>:|{t:%d.%m.%Y %H:%M}, {name} пишет:",
        "От:|Отправлено:|Кому:|Тема:",
        "Исходное сообщение",
        "Это сообщение содержит конфиденциальную информацию и предназначено только для адресата.",
    ),
    Language(
        "Paweł Nowak|Zofia Wójcik",
        "Pozdrawiam,|Z poważaniem",
        "Wysłane z iPhone'a",
        "pon., {t:%d} sty {t:%Y o %H:%M} {name} <{address}> napisał(a):"
        "|W dniu {t:%d.%m.%Y o %H:%M}, {name} pisze:",
        "Od:|Wysłano:|Do:|Temat:",
        "Oryginalna wiadomość",
        "Ta wiadomość jest poufna i przeznaczona wyłącznie dla adresata.",
    ),
    Language(
        "王伟|李娜",
        "此致\n敬礼|祝好！|谢谢！",
        "发自我的iPhone|获取 Outlook for iOS",
        "{name} <{address}> 于{t:%Y}年{t:%m}月{t:%d}日周一 {t:%H:%M}写道："
        "|在 {t:%Y/%m/%d %H:%M}, {name} 写道:",
        "发件人：|发送时间：|收件人：|主题：",
        "原始邮件",
        "本邮件及其附件含有保密信息，仅限于指定的收件人使用。",
    ),
    Language(
        "山田 太郎|佐藤花子",
        "よろしくお願いいたします。|以上、よろしくお願いします。",
        "iPhoneから送信",
        "{t:%Y}年{t:%m}月{t:%d}日(月) {t:%H:%M} {name} <{address}>:"
        "|{t:%Y/%m/%d %H:%M}、{name} <{address}>のメール:",
        "差出人:|送信日時:|宛先:|件名:",
        "Original Message",
        "このメールには機密情報が含まれています。誤って受信された場合は削除してください。",
    ),
]


class Sender(NamedTuple):
    """A person who writes, and whose footer is the same in each message."""

    language: Language
    name: str
    address: str
    #: A few words of the domain, as in a job title.
    department: str
    #: A sentence full of the domain's words.
    slogan: str


def pick(random: Random, alternatives: str) -> str:
    """Return one of the alternatives that are separated by `|`."""
    return random.choice(alternatives.split("|"))


def signature(random: Random, sender: Sender) -> str:
    """Return a signature or a footer in one of the usual styles."""
    name, slogan, language = sender.name, sender.slogan, sender.language
    closing, phone = pick(random, language.closings), f"+44 20 7946 0{random.randrange(100, 1000)}"
    card = f"{name}\n{sender.department}\nTel: {phone}\n{sender.address}"
    return random.choice(
        [
            f"-- \n{name}\n{slogan}",
            f"--\n{card}\n{slogan}",
            f"{closing}\n{name}\n{slogan}",
            f"{closing}\n\n{card}\n\n{slogan}",
            f"{closing}\n{name} | {sender.department}\n\n{language.notice} {slogan}",
            f"{closing}\n\n*{name}*\n{sender.department}\n[image: logo]\n{slogan}",
            f"{card}\n{slogan}",
            f"{name} | {sender.department} | {phone}\n{slogan}",
            f"{random.choice('-_=*') * random.randrange(20, 70)}\n{slogan}",
            f"{pick(random, language.taglines)}\n\n{slogan}",
            textwrap.fill(f"{language.notice} {slogan}", 76),
        ]
    )


class Earlier(NamedTuple):
    """The message that a reply quotes."""

    sender: Sender
    time: datetime
    subject: str
    body: str


def earlier_message(random: Random, sender: Sender, body: str) -> Earlier:
    """Return a message that was sent at a random time."""
    time = datetime(2024, 1, 1) + timedelta(minutes=random.randrange(31 * 24 * 60))
    return Earlier(sender, time, f"Request #{random.randrange(10_000, 100_000)}", body)


def _attribution(random: Random, message: Earlier) -> str:
    sender = message.sender
    template = pick(random, sender.language.attributions)
    return template.format(t=message.time, name=sender.name, address=sender.address)


def _marked(text: str) -> str:
    wrapped = [part for line in text.splitlines() for part in textwrap.wrap(line, 72) or [""]]
    return "\n".join(f"> {line}".rstrip() for line in wrapped)


def _headers(message: Earlier, template: str = "{} {}") -> str:
    sender = message.sender
    values = (
        f"{sender.name} <{sender.address}>",
        f"{message.time:%d/%m/%Y %H:%M}",
        "Customer Care",
        message.subject,
    )
    return "\n".join(map(template.format, sender.language.fields.split("|"), values))


def gmail(random: Random, message: Earlier) -> str:
    return f"{textwrap.fill(_attribution(random, message), 76)}\n\n{_marked(message.body)}"


def apple_mail(random: Random, message: Earlier) -> str:
    return f"> {_attribution(random, message)}\n> \n{_marked(message.body)}"


def thunderbird(random: Random, message: Earlier) -> str:
    return f"{_attribution(random, message)}\n{_marked(message.body)}"


def html_as_text(random: Random, message: Earlier) -> str:
    return f"{_attribution(random, message)}\n{message.body}"


def outlook(random: Random, message: Earlier) -> str:
    rule = random.choice(["_" * 32 + "\n", "", f"-----{message.sender.language.original_message}-----\n"])
    return f"{rule}{_headers(message)}\n\n{message.body}"


def outlook_through_gmail(random: Random, message: Earlier) -> str:
    return f"{'-' * 30}\n{_headers(message, '*{}* {}')}\n\n{message.body}"


def samsung(random: Random, message: Earlier) -> str:
    return (
        f"-------- {message.sender.language.original_message} --------\n{_headers(message)}\n\n{message.body}"
    )


def lotus_notes(random: Random, message: Earlier) -> str:
    return (
        f"From:\t{message.sender.name}/Sales/Example\nTo:\tCustomer Care\n"
        f"Date:\t{message.time:%m/%d/%Y %I:%M %p}\nSubject:\t{message.subject}\n\n\n{message.body}"
    )


def help_desk(random: Random, message: Earlier) -> str:
    return (
        f"##- Please type your reply above this line -##\n\n{'-' * 46}\n\n"
        f"{message.sender.name}, {message.time:%b %d, %Y, %H:%M} UTC\n\n{message.body}"
    )


#: The ways to quote a message under a reply. The commonest clients are listed more than once.
QUOTE_STYLES: list[Callable[[Random, Earlier], str]] = [
    *(gmail, gmail, gmail, apple_mail, thunderbird, html_as_text, outlook, outlook, outlook),
    *(outlook_through_gmail, samsung, lotus_notes, help_desk),
]
