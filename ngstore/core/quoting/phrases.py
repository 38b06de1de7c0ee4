"""The words that mail clients and writers use in many languages, for the cases that layout cannot decide.

Every phrase is in lower case and has no punctuation, as `shapes.key` gives it.
"""


def _listed(phrases: str) -> frozenset[str]:
    """Return the phrases of a list that is separated by commas."""
    return frozenset(map(str.strip, phrases.split(",")))


#: Closings that are hardly ever anything else, so that whatever follows one is a signature.
CLOSINGS = _listed("""
    regards, best regards, kind regards, kindest regards, warm regards, warmest regards, with regards,
    with best regards, with kind regards, thanks and regards, thanks regards, thanks and best regards,
    thanks best regards, thanks and kind regards, many thanks and kind regards, best wishes, warm wishes,
    with best wishes, all the best, sincerely, sincerely yours, yours sincerely, yours faithfully,
    yours truly, very truly yours, respectfully, respectfully yours, cordially, rgds, best rgds, brgds,
    mit freundlichen grüßen, mit freundlichen grüssen, mit freundlichen gruessen, mit freundlichem gruß,
    mit besten grüßen, freundliche grüße, freundliche grüsse, viele grüße, viele grüsse, beste grüße,
    liebe grüße, herzliche grüße, schöne grüße, danke und gruß, danke und viele grüße, hochachtungsvoll, mfg,
    cordialement, bien cordialement, très cordialement, bien à vous, sincères salutations, amicalement,
    meilleures salutations, salutations distinguées, respectueusement, cdlt,
    saludos cordiales, un saludo, un cordial saludo, atentamente, cordialmente, gracias y saludos,
    atenciosamente, cumprimentos, melhores cumprimentos, com os melhores cumprimentos,
    cordiali saluti, distinti saluti, un saluto, cordialità, salutacions, atentament,
    met vriendelijke groet, met vriendelijke groeten, vriendelijke groet, vriendelijke groeten, mvg,
    hartelijke groet, hoogachtend,
    med vänliga hälsningar, med vänlig hälsning, vänliga hälsningar, mvh, med venlig hilsen,
    venlig hilsen, de bedste hilsner, med vennlig hilsen, vennlig hilsen, ystävällisin terveisin, terveisin,
    parhain terveisin, lugupidamisega, ar cieņu, pagarbiai,
    pozdrawiam, pozdrawiam serdecznie, z poważaniem, z wyrazami szacunku, s pozdravem, s pozdravom, s úctou,
    üdvözlettel, tisztelettel, cu stimă, cu respect, s poštovanjem, srdačan pozdrav, lep pozdrav,
    с уважением, с наилучшими пожеланиями, всего доброго, з повагою, з найкращими побажаннями, с уважение,
    поздрави, с поштовањем, με εκτίμηση, με φιλικούς χαιρετισμούς,
    saygılarımla, saygılarımızla, saygılar, iyi çalışmalar, iyi çalışmalar dilerim, sevgiler,
    مع خالص التحية, مع أطيب التحيات, مع التحية, تحياتي, مع تحياتي, مع خالص التقدير, مع خالص التحيات,
    مع خالص الشكر والتقدير, مع فائق الاحترام,
    وتفضلوا بقبول فائق الاحترام, با احترام, בברכה, בכבוד רב, सादर, भवदीय,
    hormat saya, hormat kami, salam hormat, trân trọng, ขอแสดงความนับถือ,
    此致, 敬礼, 此致敬礼, 此致 敬礼, 此致敬禮, 祝好, 顺祝商祺, 順頌商祺, 顺颂商祺, 敬具, 草々,
    以上よろしくお願いいたします, 以上 よろしくお願いします, どうぞよろしくお願いします,
    よろしくお願いいたします, よろしくお願いします, よろしくお願い致します, よろしくお願い申し上げます,
    宜しくお願いいたします, 宜しくお願いします, 宜しくお願い致します, どうぞよろしくお願いいたします,
    何卒よろしくお願いいたします, 何卒よろしくお願い申し上げます, 以上 よろしくお願いいたします
""")

#: How the sentence begins that closes a formal letter in French. Its verb is "agréer".
FORMAL_CLOSING_STARTS = (
    *("je vous prie", "nous vous prions", "veuillez"),
    *("dans l attente", "dans cette attente", "en vous remerciant"),
)

#: Closings that also occur in the middle of a message, and so count only before a name.
THANKS = _listed("""
    thanks, thank you, many thanks, thanks again, thanks a lot, thanks so much, thank you very much,
    thank you so much, thanks in advance, thank you in advance, thanks for your help, with thanks,
    thank you for your help, thx, tia, cheers, best, br, yours, warmly, take care, talk soon, greetings,
    have a nice day, have a good day, have a great day, thanks for your time, much appreciated, ta,
    danke, vielen dank, danke im voraus, vielen dank im voraus, gruß, gruss, grüße, lg, vg,
    merci, merci beaucoup, merci d avance, merci par avance, bonne journée, salutations,
    gracias, muchas gracias, saludos, un abrazo, obrigado, obrigada, abraços, abraço, att,
    grazie, grazie mille, saluti, bedankt, alvast bedankt, groeten, groetjes, groet,
    tack, hälsningar, tak, takk, hilsen, kiitos, dziękuję, pozdrowienia, děkuji, köszönöm, mulțumesc, hvala,
    pozdrav, спасибо, заранее спасибо, дякую, ευχαριστώ, teşekkürler, teşekkür ederim, iyi günler, selamlar,
    شكرا, شكراً, مع الشكر, با تشکر, תודה, धन्यवाद, terima kasih, salam, cảm ơn, ขอบคุณครับ, ขอบคุณค่ะ,
    谢谢, 謝謝, 多谢, ありがとうございます, 以上, 감사합니다, 고맙습니다
""")

#: Words that make a closing of any short line before a name, as in "Beste Grüße aus Köln".
CLOSING_WORDS = _listed("""
    regards, wishes, grüße, grüßen, grüsse, grüssen, gruß, gruss, cordialement, salutations, saludos, saludo,
    atentamente, atenciosamente, cumprimentos, saluti, groet, groeten, hälsningar, hälsning, hilsen,
    terveisin, pozdrawiam, pozdravem, üdvözlettel, уважением, повагою, saygılarımla, saygılarımızla, saygılar
""")

#: The first words of an opening such as "Hi team,".
GREETINGS = _listed("""
    hi, hello, hey, dear, greetings, good, hallo, sehr, liebe, lieber, guten, moin, bonjour, bonsoir, salut,
    cher, chère, madame, monsieur, hola, estimado, estimada, estimados, buenos, buenas, olá, oi, prezado,
    prezada, prezados, bom, boa, ciao, salve, gentile, buongiorno, buonasera, beste, geachte, hoi, hej, hei,
    witam, dzień, szanowni, dobrý, merhaba, merhabalar, selam, sayın, здравствуйте, привет, добрый, уважаемый,
    уважаемая, вітаю, مرحبا, مرحباً, السلام, שלום, नमस्ते, halo, 你好, 您好, こんにちは, 안녕하세요
""")

#: The verb of an attribution line, such as "On 5 May, Ann wrote:".
WROTE = _listed("""
    wrote, writes, schrieb, schreibt, écrit, escribió, escreveu, scritto, escriure, schreef, geschreven,
    skrev, skrifaði, kirjoitti, kirjutas, rakstīja, rašė, napisał, napisała, pisze, napsal, napsala, napísal,
    napisao, napisala, írta, scris, написал, написала, написав, написа, писал, пишет, пише, έγραψε, yazdı,
    كتب, كتبت, نوشت, כתב, כתבה, लिखा, menulis, viết, quoting, zitat, citando, citeren
""")

#: The same verbs in scripts where no space need come before them.
WROTE_UNSPACED = ("写道", "寫道", "書きました", "のメール", "のメッセージ", "작성", "เขียนว่า")

#: The first word of an attribution line, before its date.
ATTRIBUTION_STARTS = _listed("On, Am, Le, El, Em, No, Il, Op, Den, W, Dnia, Dne, Pe, Στις, Pada, Vào, في, 在")

#: What a client calls the message that is being answered, on a line between dashes.
ORIGINAL_MESSAGE = _listed("""
    original message, original mail, original email, original, reply message, previous message,
    previous conversation, quoted message, reply above,
    ursprüngliche nachricht, original nachricht, originalnachricht, message d origine, message original,
    mail original, mensaje original, mensagem original, messaggio originale, oorspronkelijk bericht,
    origineel bericht, ursprungligt meddelande, originalmeddelande, oprindelig meddelelse,
    oprindelig besked, opprinnelig melding, opprinnelig meddelelse, missatge original, izvorna poruka,
    alkuperäinen viesti, oryginalna wiadomość, wiadomość oryginalna, původní zpráva, původní e mail,
    eredeti üzenet, mesaj original, исходное сообщение, оригінальне повідомлення, αρχικό μήνυμα,
    orijinal mesaj, orijinal ileti, özgün ileti, الرسالة الأصلية, הודעה מקורית, pesan asli, 原始邮件,
    邮件原件, 原始郵件, 回复的原邮件, 元のメッセージ, 원본 메시지, 원본 메일
""")

#: What a client calls a message that is passed on.
FORWARDED_MESSAGE = _listed("""
    forwarded message, begin forwarded message, weitergeleitete nachricht,
    anfang der weitergeleiteten nachricht, message transféré, début du message transféré,
    début du message réexpédié, mensaje reenviado, inicio del mensaje reenviado, mensagem encaminhada,
    mensagem reencaminhada, início da mensagem encaminhada, messaggio inoltrato, inizio messaggio inoltrato,
    doorgestuurd bericht, begin doorgestuurd bericht, vidarebefordrat meddelande, videresendt meddelelse,
    videresendt melding, wiadomość przekazana dalej, přeposlaná zpráva, пересылаемое сообщение,
    пересланное сообщение, начало переадресованного сообщения, iletilen ileti, iletilen mesaj,
    yönlendirilen ileti, 转发的邮件, 转发邮件, 転送メッセージ, 転送されたメッセージ, 전달된 메시지
""")

#: The prefixes of the subject of a forwarded message, and those of a reply.
FORWARD_PREFIXES = _listed("fw, fwd, wg, tr, rv, enc, doorst, vb, pd, ilt, пересл, 转发, 轉寄, 転送, 전달")
REPLY_PREFIXES = _listed("re, aw, sv, vs, antw, odp, res, rif, ynt, отв, ответ, 回复, 答复, 回覆, 返信, 회신")

#: Words with which a line such as "The app shows:" introduces what a program printed.
OUTPUT_WORDS = _listed("""
    error, errors, exception, warning, traceback, output, shows, displays, displayed, prints,
    fehler, fehlermeldung, zeigt, erreur, affiche, muestra, erro, errore, mostra, foutmelding, błąd,
    hata, hatası, hatayı, ошибка, ошибку
""")

#: The names of the field that gives the sender in a block of headers.
FROM_FIELDS = _listed("""
    from, sender, von, de, da, van, från, fra, frá, lähettäjä, saatja, od, feladó, de la, от, от кого, від,
    από, kimden, gönderen, من, از, מאת, प्रेषक, dari, từ, จาก, 发件人, 寄件者, 寄件人, 差出人, 送信者,
    보낸 사람, 보낸사람, expéditeur, mittente, nadawca, отправитель
""")

#: The names of the field that gives the subject.
SUBJECT_FIELDS = _listed("""
    subject, betreff, objet, sujet, asunto, assunto, assumpte, oggetto, onderwerp, ämne, emne, aihe, teema,
    temat, předmět, predmet, tárgy, subiect, тема, относно, θέμα, konu, الموضوع, موضوع, נושא, विषय, subjek,
    perihal, chủ đề, เรื่อง, 主题, 主旨, 件名, 제목
""")

#: The names of the field that gives the time of sending. A plain "Date" is left out, since forms have it too.
SENT_FIELDS = _listed("""
    sent, gesendet, envoyé, enviado, enviado el, enviada, enviada em, enviado em, inviato, verzonden, skickat,
    sendt, lähetetty, wysłano, odesláno, elküldve, trimis, отправлено, надіслано, gönderildi, gönderilme,
    发送时间, 寄件日期, 送信日時, 보낸 날짜
""")

#: The names of the field that gives a phone number in a signature.
PHONE_FIELDS = _listed("tel, tél, phone, telefon, telefono, teléfono, mobile, mob, t, m, тел")

#: The names of the field in which a form has its text. No block of mail headers has one.
FORM_FIELDS = _listed("""
    message, message body, body, comment, comments, description, question, details, nachricht, mensaje,
    mensagem, messaggio, bericht, mesaj, сообщение, 内容
""")

#: How a tagline such as "Sent from my iPhone" begins.
TAGLINE_STARTS = (
    *("sent from", "sent with", "sent via", "sent using", "sent on the go", "get outlook", "get bluemail"),
    *("download outlook", "gesendet von", "gesendet mit", "envoyé de", "envoyé à partir", "envoyé avec"),
    *("obtenir outlook", "télécharger outlook", "téléchargez outlook", "enviado de", "enviado do"),
    *("enviado com", "enviado con", "enviat des", "obtener outlook", "obter o outlook", "baixe o outlook"),
    *("inviato da", "inviato con", "ottieni outlook", "scarica outlook", "verzonden va", "verstuurd va"),
    *("verzonden met", "skickat från", "hämta outlook", "sendt fra", "hent outlook", "lähetetty"),
    *("wysłane z", "wysłano z", "pobierz aplik", "odesláno z", "trimis de pe", "poslano s", "отправлено"),
    *("надіслано", "скачайте outlook", "получить outlook", "στάλθηκε από", "dikirim dari", "được gửi từ"),
    *("أرسلت من", "أُرسلت من", "مرسل من", "تم الإرسال من", "נשלח מ", "ส่งจาก", "发自"),
    *("获取 outlook", "获取outlook", "取得 outlook", "取得 ios 版", "取得 android 版"),
)

#: How a tagline ends where the verb comes last, and how it must then begin.
TAGLINE_ENDS = {
    **dict.fromkeys(["gesendet", "versendet"], ("von ", "mit ", "diese nachricht")),
    **dict.fromkeys(["herunterladen", "beziehen", "downloaden"], ("outlook",)),
    **dict.fromkeys(["发送", "傳送"], ("从我的", "從我的")),
    **dict.fromkeys(["dan gönderildi", "den gönderildi", "ile gönderildi", "outlook'u edinin"], ("",)),
    **dict.fromkeys(
        ["küldve", "から送信", "を入手", "を取得", "에서 보냄", "outlook 다운로드", "से भेजा गया"], ("",)
    ),
}

#: What a tagline says that the message was sent from, as parts of words.
DEVICES = (
    *("phone", "ipad", "android", "ios", "outlook", "samsung", "galaxy", "huawei", "xiaomi", "blackberry"),
    *("xperia", "pixel", "mail", "windows", "mobil", "tablet", "device", "móvil", "celular", "telefon"),
    *("handy", "superhuman", " app", "spark", "почт", "телефон", "手机", "邮箱", "هاتف"),
)

#: How a legal notice refers to the message that it is in.
THIS_MESSAGE = (
    *("this email", "this e-mail", "this mail", "this message", "this communication", "this transmission"),
    *("this electronic", "information contained", "information transmitted", "if you are not the intended"),
    *("diese e-mail", "dieser e-mail", "diese mail", "diese nachricht", "dieser nachricht", "ce message"),
    *("ce courriel", "cet e-mail", "ce mail", "este mensaje", "este correo", "este e-mail", "esta mensagem"),
    *("questo messaggio", "questa e-mail", "questa comunicazione", "presente messaggio", "dit bericht"),
    *("deze e-mail", "dit e-mail", "detta meddelande", "detta e-post", "denne e-", "tämä viesti"),
    *("ta wiadomość", "niniejsza wiadomość", "tej wiadomości", "tato zpráva", "это сообщение", "это письмо"),
    *("данное сообщение", "настоящее сообщение", "этом сообщении", "bu e-posta", "bu mesaj", "bu ileti"),
    *(
        "bu elektronik",
        "هذه الرسالة",
        "本邮件",
        "此邮件",
        "本郵件",
        "このメール",
        "本メール",
        "본 메일",
        "이 메일",
    ),
)

#: Parts of words that mean "confidential". One makes a notice of a paragraph about "this message".
SECRECY_WORDS = (
    *("confiden", "privileged", "vertraulich", "riservat", "vertrouwelijk", "konfidenti", "fortrolig"),
    *("luottamuksel", "poufn", "důvěrn", "конфиденциальн", "gizli", "سرية", "保密", "机密", "機密", "기밀"),
)

#: Parts of other words of legal notices, of which it takes two.
LEGAL_WORDS = (
    *("intended", "recipient", "addressee", "prohibited", "notify", "in error", "unauthori", "liability"),
    *("solely", "virus", "adressat", "empfänger", "irrtümlich", "unbefugt", "destinat", "exclusiv"),
    *("interdit", "prohibid", "proibid", "vietat", "geadresseerde", "uitsluitend", "адресат", "получател"),
)

#: How a notice begins that needs no other evidence.
NOTICE_STARTS = (
    *(
        "disclaimer:",
        "confidentiality:",
        "confidentiality notice",
        "confidentiality note",
        "confidentiality statement",
    ),
    *("legal notice", "legal disclaimer", "email disclaimer", "privileged and confidential"),
    *("please consider the environment", "think before you print"),
    *("to unsubscribe from this", "to stop receiving these", "if you no longer wish to receive"),
    *("you received this message because", "you are receiving this", "this email has been checked"),
    *("this email has been scanned", "this message has been scanned", "this email was sent to"),
    *("important notice:", "confidential:", "this message was sent by", "this email was sent by"),
    *("haftungsausschluss", "vertraulichkeitshinweis", "avis de confidentialité", "aviso legal"),
    *("aviso de confidencialidad", "nota di riservatezza", "yasal uyarı", "免责声明", "保密声明"),
)

#: What a company has to say about itself in its mail.
COMPANY_NOTICES = (
    *(
        "registered in england",
        "registered office",
        "is authorised and regulated by",
        "sitz der gesellschaft",
    ),
    *("registergericht", "société anonyme au capital"),
)

#: Words that show a line to give a job or a company.
JOB_WORDS = _listed("""
    manager, director, officer, engineer, analyst, specialist, consultant, assistant, coordinator, executive,
    president, founder, ceo, cto, cfo, head, senior, team, services, support, sales,
    advisor, adviser, department, dept, university, inc, ltd,
    llc, plc, corp, gmbh, ag, sarl, sas, srl, bv, şti, ооо, geschäftsführer, leiter, leiterin, directeur,
    directrice, responsable, gerente, müdürü, uzmanı, менеджер, директор
""")
