"""What personal data looks like: regular expressions in polars' syntax, and who validates each."""

import math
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
NAME = r"(?:\p{Lu}['\u2019])?\p{Lu}[\p{L}\p{M}]+(?:-[\p{L}\p{M}]+)*"
INITIAL = r"\p{Lu}\p{M}*\.-?"
PARTICLE = r"(?:(?:van|von|de|der|den|del|della|di|da|dos|du|la|le|bin|ibn|al|el)[ -]){0,2}"

_IS = r"""\b["']?\.?(?i: (?:number|no\.?|is|was|me|us|on|at))*[ \t]*[:=#]?\s*"""
_DIALLED = r"(?:\(\d{1,5}\)[ .-]?)?\d+(?:[ ./-]\d+){0,6}(?: ?(?:x|ext\.? ?)\d{1,6})?\b"
_CODE_END = r"[A-Za-z\d]*(?:[/.:-][A-Za-z]*\d[A-Za-z\d]*| \d{2,}\b)*"
_CODE = rf"(?:[A-Z]{{1,4}}[ /-]?)?[A-Za-z]*\d{_CODE_END}"
_PATH = r"""(?:[^\s<>"\u3000-\u303f]*[^\s<>"'.,;:!?)\]}\u2019\u201d\u3000-\u303f])"""
_PASSWORD = (
    r"(?i:pass(?:word|wd|phrase|code)|pwd|\bpw|secret|token|(?:api|access|private|secret).?key)"
)
_QUOTED = r""""[^"\n]+"|'[^'\n]+'"""
_MONTH = "|".join([*MONTHS, *(rf"{month[:3]}\b\.?" for month in MONTHS if month != "May"), "Sept"])
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_CLOCK = r"(?:[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?Z?)?"
_HEX = r"[\dA-Fa-f]"
_MAC_ADDRESS = rf"{_HEX}{{2}}(?:[:-]{_HEX}{{2}}){{5}}"
_UUID = rf"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"
_WORD = r"\p{Lu}[\p{L}\p{M}'-]*"
_HOUSE = r"\d{1,6}(?:[A-Za-z]|[/-]\d{1,3})?\b"
_STREET = "street|road|avenue|boulevard|lane|terrace|crescent|parkway|highway"
_IF_UPPER = "St|Rd|Ave|Blvd|Ln|Dr|Ct|Hwy|Pkwy|Drive|Circle|Place|Square|Way|Close|Gardens"
_STREET_FIRST = (
    r"[Rr]ue|[Aa]venue|[Bb]oulevard|[Cc]hemin|Via|Viale|Piazza|Corso|Calle|Avenida|Avda\.|Av\.|"
    r"Paseo|Plaza|Rua|Praça|ul\."
)
_STREET_ENDING = (
    r"(?i:[ -]?(?:straße|strasse|str\.|weg|platz|gasse|allee))|straat|laan|gatan|vägen|gade|vej|"
    r"veien|katu"
)

_DATES = (
    rf"(?:{_YEAR}[/.-]\d\d?[/.-]\d\d?|{_DAY}[/.-]{_DAY}[/.-]{_YEAR}|{_DAY}/{_DAY}/\d\d){_CLOCK}",
    rf"{_DAY}(?: ?(?:-|and|to) ?{_DAY})?(?: of |[\s-])(?i:{_MONTH}),?[\s-]{_YEAR}",
    rf"(?i:{_MONTH})(?:\s{_DAY})?,?\s{_YEAR}",
    rf"{_DAY}(?: of)? (?:{_MONTH})|(?:{_MONTH}) {_DAY}",
)
_ADDRESSES = (
    rf"\b{_HOUSE},? (?:(?:{_WORD}\.?|\d+(?:st|nd|rd|th)) ){{1,4}}(?:(?i:{_STREET})|{_IF_UPPER})\b",
    rf"\b{_HOUSE} [a-z]+ (?:{_STREET})\b",
    rf"\b(?:{_STREET_FIRST})(?: (?:{_WORD}|[a-z]{{2,3}})){{0,3}} {_WORD},? {_HOUSE}",
    rf"\b{_HOUSE},? (?:{_STREET_FIRST}) (?:[a-z]{{2,3}} ){{0,2}}{_WORD}(?: {_WORD})?",
    rf"{_WORD}(?:{_STREET_ENDING}) {_HOUSE}",
    rf"\b(?:(?i:apt|apartment|suite|p\.? ?o\.? box)|Flat|Unit|Box)\.? #?{_HOUSE}",
)
_URLS = (
    rf"(?:[A-Za-z][A-Za-z\d+]+://|(?i:www)\.){_PATH}",
    rf"(?:[A-Za-z\d-]+\.)+(?:com|org|net|edu|gov|io|co\.[a-z]{{2}})\b(?:\.[a-z]{{2}}\b)?(?:/{_PATH}?)?",
)
_IP_ADDRESSES = (
    r"\bv?\d+(?:\.\d+){3,}\b",
    rf"(?:\b{_HEX}{{1,4}}|:)(?::{_HEX}{{0,4}}){{1,7}}(?::{_HEX}{{1,4}}(?:\.\d+){{0,3}}\b|::)",
)
_KEYS = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]+-+|$)",
    r"\b(?:sk-|[sr]k_(?:live|test)_|hf_|github_pat_|AIza)[A-Za-z\d_-]{16,}",
)

# polars keeps 32 compiled patterns. With more, every call would compile them all again.
SHAPES = (
    Shape(
        "email",
        rf"{LETTER}[{LETTER}._%+'-]*(?:{valid.AT})"
        rf"[{LETTER}_-]+(?:\.[{LETTER}_-]+)*\.[{LETTER}--\d]{{2,}}",
        is_valid=valid.is_email,
    ),
    Shape("url", rf"\b(?:{'|'.join(_URLS)})", is_valid=valid.is_url),
    Shape(
        "iban",
        r"(?i-u:\b[A-Z]{2}\d\d(?:[ -]?[A-Z\d]{4}){2,7}(?:[ -]?[A-Z\d]{1,3})?\b)",
        is_valid=valid.is_iban,
    ),
    Shape("card", r"\b(?:\d{12,19}|\d{4}(?:(?:[.-]|\s\s?)\d{3,6}){2,})\b", is_valid=valid.is_card),
    Shape("national_id", rf"\b(?:{'|'.join(valid.NATIONAL_IDS)})\b", is_valid=valid.is_national_id),
    Shape("ip_address", "|".join(_IP_ADDRESSES), is_valid=valid.is_ip_address),
    Shape("date", rf"\b(?:{'|'.join(_DATES)})\b"),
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
        # With what makes it an amount or a fraction, which is then invalid.
        r"(?:[$€£]|\d\.|\(\d{2,5}\)[ -]?|\b)\d\d(?:[ -]\d\d|\d){4,}\b"
        r"|\b0(?:\d(?:\.\d\d){4}|\d{2,4}/\d{5,8})\b",
        is_valid=valid.is_national_phone,
    ),
    Shape(
        "phone",
        _DIALLED,
        before=rf"(?i:phone|\b(?:tel|mobile|cell|fax|call|dial|text|whatsapp|contact|reach)){_IS}",
        is_valid=valid.has_digits(7, 15),
    ),
    Shape("secret", "|".join(_KEYS)),
    Shape("secret", r"[A-Za-z\d_+/-][A-Za-z\d_+/.:-]{18,}[A-Za-z\d_+/-]=*", is_valid=valid.is_key),
    Shape(
        "secret",
        rf"{_QUOTED}|[^\s=>]\S*",
        before=rf"""{_PASSWORD}["']?[ \t]*[:=]+>?[ \t]*|Authorization: (?:Basic|Bearer|Token) """,
    ),
    Shape(
        "secret",
        rf"{_QUOTED}|\S*[\d@#$%^&*_](?:\S*[^\s.,;])?",
        before=r"(?i:\b(?:pass(?:word|phrase|code)|pwd|api key|bearer) (?:(?:is|was|to):? )?)",
    ),
    Shape("secret", r"\d{3,8}\b", before=rf"(?i:\b(?:pin|cvv|cvc|otp)(?: code)?){_IS}"),
    Shape("username", r"@[A-Za-z_][A-Za-z\d_]+", before=r"""^|[\s("',.:;]"""),
    Shape("age", r"\b\d{1,3}", after=r"(?i:[ -](?:years?|yrs?)[ -](?:old|of age)| ?y[/.]?o)\b"),
    Shape("age", r"\d{1,3}\b", before=r"(?i:\bage(?:d| of| is|:)? )"),
    Shape(
        "location", r"-?\d{1,3}\.\d{2,}", before=rf"(?i:\b(?:lat|latitude|lng|lon|longitude)){_IS}"
    ),
    Shape("address", "|".join(_ADDRESSES)),
    Shape(
        "postcode",
        r"\b(?:[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d|\d{5}-\d{4})\b",
    ),
    Shape("postcode", r"[A-Z]{2} \d{5}(?:-\d{4})?\b", before=", "),
    Shape("postcode", _CODE, before=rf"(?i:\b(?:zip(?: ?code)?|post(?:al)? ?code)){_IS}"),
    Shape(
        "person",
        rf"\b(?:{TITLES})(?:\. ?| )(?:(?:{INITIAL} ?|{PARTICLE}{NAME} ){{0,4}}{PARTICLE}{NAME}"
        rf"|{INITIAL}(?: ?{INITIAL})*)",
    ),
    Shape("id", rf"\b(?:{_MAC_ADDRESS}|{_UUID})\b"),
    Shape(
        "id",
        rf"{_CODE}(?:(?:, | and |, and )\d{{3}}{_CODE_END})*",
        before=r"(?i:\b(?:nos?\.|nr\.|n°) ?|\b(?:numbers?|id|ssn|account|passport|licen[cs]e|"
        rf"ref|reference|plate){_IS})",
        is_valid=valid.has_digits(4, math.inf),
    ),
)
"""Where two match the same characters, the earlier names them."""
