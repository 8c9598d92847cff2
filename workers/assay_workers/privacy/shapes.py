"""What personal data looks like: regular expressions in polars' syntax, and who validates each."""

from collections.abc import Callable
from typing import NamedTuple

from assay_workers.privacy import validators as valid
from assay_workers.privacy.mentions import LETTER, TITLES


class Shape(NamedTuple):
    label: str
    value: str
    before: str = ""
    after: str = ""
    is_valid: Callable[[str], bool] | None = None


MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
NAME = r"\p{Lu}[\p{L}\p{M}]+(?:['\u2019-]\p{Lu}[\p{L}\p{M}]+|-[\p{L}\p{M}]+)*"
INITIAL = r"\p{Lu}\p{M}*\.-?"
PARTICLE = r"(?:(?:van|von|de|der|den|del|della|di|da|dos|du|la|le|bin|ibn|al|el)[ -]){0,2}"

_IS = r"""\b["']?\.?(?i: (?:number|no\.?|is|was|me|us|on|at))*[ \t]*[:=#]?\s*"""
_DIALLED = r"(?:\(\d{1,5}\)[ .-]?)?\d+(?:[ .-]\d+){0,6}(?: ?(?:x|ext\.? ?)\d{1,6})?\b"
_CODE = r"(?:[A-Z]{1,4}[ /-]?)?[A-Za-z]*\d[A-Za-z\d]*(?:[/.:-][A-Za-z]*\d[A-Za-z\d]*| \d{2,}\b)*"
_PATH = r"""(?:[^\s<>"\u3000-\u303f]*[^\s<>"'.,;:!?)\]}\u2019\u201d\u3000-\u303f])"""
_PASSWORD = r"(?i:pass(?:word|wd|phrase|code)|pwd|secret|token|(?:api|access|private|secret).?key)"
_QUOTED = r""""[^"\n]+"|'[^'\n]+'"""
_MONTH = "|".join([*MONTHS, *(rf"{month[:3]}\b\.?" for month in MONTHS if month != "May"), "Sept"])
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_CLOCK = r"(?:[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?Z?)?"
_HOUSE = r"\d{1,6}[A-Za-z]?\b"
_STREET = "street|road|avenue|boulevard|lane|terrace|crescent|parkway|highway"
_STREET_IF_CAPITALISED = "St|Rd|Ave|Blvd|Ln|Dr|Hwy|Pkwy|Drive|Place|Square|Way|Close|Gardens"
_STREET_BEFORE_NAME = (
    r"[Rr]ue|[Aa]venue|[Bb]oulevard|[Cc]hemin|Via|Viale|Piazza|Corso|Calle|Avenida|Avda\.|Av\.|"
    r"Paseo|Plaza|Rua|Praça|ul\."
)
_STREET_ENDING = (
    r"[ -]?[Ss]tra(?:ß|ss)e|[ -]?[Ss]tr\.|weg|platz|gasse|allee|straat|laan|gatan|vägen"
)
_STREET_ENDING += "|gade|vej|veien|katu"

_NATIONAL_IDS = {
    r"\d{3}-\d\d-\d{4}|\d{3} \d\d \d{4}": ("us.ssn", "us.itin"),
    r"\d{3}[ -]\d{3}[ -]\d{3}": ("ca.sin",),
    r"[XYZ\d]-?\d{7}-?[A-Z]": ("es.dni", "es.nie"),
    r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]": ("it.codicefiscale",),
    r"[12] ?\d\d ?\d\d ?\d[\dAB] ?\d{3} ?\d{3} ?\d\d": ("fr.nir",),
    r"\d{3}\.\d{3}\.\d{3}-\d\d": ("br.cpf",),
    r"\d{11}|\d\d \d{3} \d{3} \d{3}": ("de.idnr", "pl.pesel", "no.fodselsnummer", "br.cpf"),
    r"\d{4} ?\d{4} ?\d{4}": ("in_.aadhaar",),
    r"[A-Z]{5}\d{4}[A-Z]": ("in_.pan",),
    r"\d{17}[\dX]": ("cn.ric",),
    r"(?:\d\d)?\d{6}[-+A]\d{3}[\dA-Y]": ("se.personnummer", "fi.hetu"),
    r"\d{6}-\d{7}": ("kr.rrn",),
    r"[A-Z]{4}\d{6}[A-Z]{6}[A-Z\d]\d": ("mx.curp",),
    r"756\.\d{4}\.\d{4}\.\d\d": ("ch.ssn",),
}

SHAPES = (
    Shape(
        "email",
        rf"{LETTER}[{LETTER}._%+'-]*@[{LETTER}_-]+(?:\.[{LETTER}_-]+)*\.[{LETTER}--\d]{{2,}}",
        is_valid=valid.is_email,
    ),
    Shape("url", rf"\b[A-Za-z][A-Za-z\d+]+://{_PATH}", is_valid=valid.is_url),
    Shape(
        "url",
        rf"\b(?:(?i:www)\.{_PATH}|(?:[A-Za-z\d-]+\.)+(?:com|org|net|edu|gov|io|co\.[a-z]{{2}})\b"
        rf"(?:\.[a-z]{{2}}\b)?(?:/{_PATH}?)?)",
    ),
    Shape(
        "iban",
        r"(?i-u:\b[A-Z]{2}\d\d(?:[ -]?[A-Z\d]{4}){2,7}(?:[ -]?[A-Z\d]{1,3})?\b)",
        is_valid=valid.by_stdnum("iban"),
    ),
    *(
        Shape("national_id", rf"\b(?:{shape})\b", is_valid=valid.by_stdnum(*modules))
        for shape, modules in _NATIONAL_IDS.items()
    ),
    Shape("national_id", r"\b[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]\b"),
    Shape("national_id", _DIALLED, before=f"NHS{_IS}", is_valid=valid.by_stdnum("gb.nhs")),
    Shape("card", r"\b(?:\d{12,19}|\d{4}(?:[ .-]\d{3,6}){2,})\b", is_valid=valid.is_card),
    Shape("ip_address", r"\bv?\d+(?:\.\d+){3,}\b", is_valid=valid.is_ip_address),
    Shape(
        "ip_address",
        r"(?:\b[\dA-Fa-f]{1,4}|:)(?::[\dA-Fa-f]{0,4}){1,7}(?::[\dA-Fa-f]{1,4}(?:\.\d+){0,3}\b|::)",
        is_valid=valid.is_ip_address,
    ),
    Shape(
        "date",
        rf"\b(?:{_YEAR}[/.-]\d\d?[/.-]\d\d?|{_DAY}[/.-]{_DAY}[/.-]{_YEAR}|{_DAY}/{_DAY}/\d\d)"
        rf"{_CLOCK}\b",
    ),
    Shape(
        "date",
        rf"\b(?:{_DAY}(?: ?(?:-|and|to|,) ?{_DAY}){{0,3}}(?: of |[\s-])(?i:{_MONTH}),?[\s-]{_YEAR}"
        rf"|(?i:{_MONTH})(?:\s{_DAY})?,?\s{_YEAR}"
        rf"|{_DAY}(?: of)? (?:{_MONTH})|(?:{_MONTH}) {_DAY})\b",
    ),
    Shape(
        "date",
        rf"{_YEAR}(?:(?:-|/| and | to ){_YEAR})?\b",
        before=r"(?i:\b(?:in|of|since|from|until|till|during|between|before|after|born|year) )",
    ),
    Shape(
        "phone",
        rf"(?:\(?\+|\b00)[1-9]\d{{0,2}}\)?[ .-]?{_DIALLED}",
        is_valid=valid.is_international_phone,
    ),
    Shape("phone", r"(?:\b1[ .-])?(?:\(\d{3}\) ?|\b\d{3}[.-])\d{3}[ .-]\d{4}(?:x\d{1,6})?\b"),
    Shape(
        "phone",
        r"(?:\(\d{2,5}\)[ -]?|\b)\d{2,}(?:[ -]\d{2,})*\b|\b0\d(?:\.\d\d){4}\b",
        before=r"^|[^\d.$€£]|\D\.",
        is_valid=valid.is_national_phone,
    ),
    Shape(
        "phone",
        _DIALLED,
        before=rf"(?i:phone|\b(?:tel|mobile|cell|fax|call|dial|text|whatsapp|contact|reach)){_IS}",
        is_valid=valid.has_digits(7, 15),
    ),
    Shape("secret", r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]+-+|$)"),
    Shape("secret", r"[A-Za-z\d_+/-][A-Za-z\d_+/.:-]{18,}[A-Za-z\d_+/-]=*", is_valid=valid.is_key),
    Shape("secret", r"\b(?:sk-|[sr]k_(?:live|test)_|hf_|github_pat_|AIza)[A-Za-z\d_-]{16,}"),
    Shape("secret", r"[A-Za-z\d._~+/-]{12,}=*", before=r"\bBearer |Authorization: Basic "),
    Shape("secret", rf"{_QUOTED}|[^\s=>]\S*", before=rf"""{_PASSWORD}["']?[ \t]*[:=]+>?[ \t]*"""),
    Shape(
        "secret",
        rf"{_QUOTED}|\S*[\d@#$%^&*_](?:\S*[^\s.,;])?",
        before=r"(?i:\b(?:pass(?:word|phrase|code)|pwd|api key) (?:(?:is|was|to):? )?)",
    ),
    Shape("secret", r"\d{3,8}\b", before=rf"(?i:\b(?:pin|cvv|cvc|otp)(?: code)?){_IS}"),
    Shape("username", r"@[A-Za-z_][A-Za-z\d_]+", before=r"""^|[\s("']"""),
    Shape("id", r"\b[\dA-Fa-f]{2}(?:[:-][\dA-Fa-f]{2}){5}\b"),
    Shape("age", r"\b\d{1,3}", after=r"(?i:[ -](?:years?|yrs?)[ -](?:old|of age)| ?y[/.]?o)\b"),
    Shape("age", r"\d{1,3}\b", before=r"(?i:\bage(?:d| of| is|:)? )"),
    Shape(
        "address",
        rf"\b{_HOUSE},? (?:(?:{NAME}\.?|[NSEW]\.?|\d+(?:st|nd|rd|th)) ){{1,4}}"
        rf"(?:(?i:{_STREET})|{_STREET_IF_CAPITALISED})\b|\b{_HOUSE} [a-z]+ (?:{_STREET})\b",
    ),
    Shape(
        "address",
        rf"\b(?:{_HOUSE},? (?:{_STREET_BEFORE_NAME}) (?:[a-z]{{2,3}} ){{0,2}}{NAME}(?: {NAME})?"
        rf"|(?:{_STREET_BEFORE_NAME})(?: (?:{NAME}|[a-z]{{2,3}})){{0,3}} {NAME},? {_HOUSE})"
        rf"|{NAME}(?:{_STREET_ENDING}) {_HOUSE}",
    ),
    Shape("address", rf"\b(?:(?i:apt|apartment|p\.? ?o\.? box)|Suite|Flat|Unit|Box)\.? #?{_HOUSE}"),
    Shape(
        "postcode",
        r"\b(?:[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d|\d{5}-\d{4})\b",
    ),
    Shape("postcode", r"[A-Z]{2} \d{5}(?:-\d{4})?\b", before=", "),
    Shape("postcode", _CODE, before=rf"(?i:\b(?:zip(?: ?code)?|post(?:al)? ?code)){_IS}"),
    Shape(
        "person",
        rf"\b(?:{TITLES})(?:\. ?| )(?:(?:{INITIAL} ?|{PARTICLE}{NAME} )*{PARTICLE}{NAME}"
        rf"|{INITIAL}(?: ?{INITIAL})*)",
    ),
    Shape(
        "id",
        rf"{_CODE}(?:(?:, | and |, and ){_CODE})*",
        before=r"(?i:\b(?:nos?\.|nr\.|n°) ?|\b(?:numbers?|id|ssn|account|passport|licen[cs]e|"
        rf"ref|reference|plate){_IS})",
        is_valid=valid.has_digits(4, 1000),
    ),
)
"""Where two match the same characters, the earlier names them."""
