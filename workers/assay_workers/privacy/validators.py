"""Whether a string that has the shape of an identifier is one, in its library's judgement."""

import ipaddress
import re
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

AT = r"@|%40| ?[\[(]at[\])] ?"
"""An e-mail address's sign, also as a URL encodes it and as people hide it from crawlers."""
NATIONAL_IDS = {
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
    r"[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]": (),  # The UK's has no check digit.
}
"""Each shape, and the modules of stdnum that know a number of that shape."""

# Populous numbering plans, by whether a national number is written with a leading zero.
_WITH_ZERO = ("GB", "DE", "FR", "IN", "JP", "AU", "NL", "CN", "ID", "PK", "NG", "TR", "KR", "ZA")
_WITHOUT_ZERO = ("US", "CA", "CN", "IN", "BR", "ES", "IT", "MX", "PL")
_LONGEST_KEY = 256
_MIXED = re.compile(r"(?:[A-Za-z]+[0-9]+){3}")


def is_national_id(value: str) -> bool:
    return any(
        not modules or any(_stdnum(module).is_valid(value) for module in modules)
        for shape, modules in NATIONAL_IDS.items()
        if re.fullmatch(shape, value)
    )


def is_iban(value: str) -> bool:
    return bool(_stdnum("iban").is_valid(value, check_country=False))


def is_card(value: str) -> bool:
    digits = _digits(value)
    fewest = 12 if value.isdigit() else 14
    possible = fewest <= len(digits) <= 19 and len(set(digits)) > 1
    return possible and _stdnum("luhn").is_valid(digits)


def is_email(value: str) -> bool:
    """By its domain alone: an address with a slip before the @ still names its owner."""
    return _is_domain(re.split(AT, value)[-1])


def is_url(value: str) -> bool:
    try:
        return bool(urlsplit(value if "://" in value else f"//{value}").netloc)
    except ValueError:
        return False


def is_ip_address(value: str) -> bool:
    try:
        ipaddress.ip_address(value)
    except ValueError:
        return False
    return bool(_digits(value))  # `a::b` is code.


def is_international_phone(value: str) -> bool:
    import phonenumbers

    digits = _digits(value.partition("x")[0]).removeprefix("00")
    try:
        number = phonenumbers.parse(f"+{digits}")
    except phonenumbers.NumberParseException:
        return False
    return len(digits) >= 8 and phonenumbers.is_possible_number(number)


def is_national_phone(value: str) -> bool:
    digits = _digits(value)
    # Fewer digits in a row are valid somewhere, whatever they are.
    fewest = 10 if value.isdigit() else 9
    if re.match(r"[$€£]|\d\.", value) or not fewest <= len(digits) <= 12:
        return False
    plans = _numbers_of(_WITH_ZERO if digits.startswith("0") else _WITHOUT_ZERO)
    return bool(plans.fullmatch(digits.removeprefix("0")))


def has_digits(fewest: int, most: float) -> Callable[[str], bool]:
    return lambda value: fewest <= len(_digits(value)) <= most


def is_key(value: str) -> bool:
    """A vendor's format, or too random for words. `verify` goes online, so it is not called."""
    vendors, entropy = _secret_detectors()
    start = value[:_LONGEST_KEY]  # Some of the vendors' patterns are quadratic.
    return (
        any(any(vendor.analyze_string(start)) for vendor in vendors)
        or any(len(part) >= 20 and _MIXED.search(part) for part in re.split(r"[\W_]", start))
        or (
            not start.islower() and entropy.calculate_shannon_entropy(start) > entropy.entropy_limit
        )
    )


def _digits(value: str) -> str:
    return re.sub(r"\D", "", value)


@cache
def _stdnum(module: str) -> Any:
    return import_module(f"stdnum.{module}")


@cache
def _numbers_of(regions: tuple[str, ...]) -> re.Pattern[str]:
    """The library's patterns as one, since asking it region by region is many times slower."""
    from phonenumbers import PhoneMetadata

    plans: list[Any] = list(map(PhoneMetadata.metadata_for_region, regions))
    kinds = (kind for plan in plans for kind in (plan.fixed_line, plan.mobile, plan.toll_free))
    return re.compile("|".join(kind.national_number_pattern for kind in kinds))


@lru_cache(4096)
def _is_domain(domain: str) -> bool:
    from email_validator import EmailNotValidError, validate_email

    try:
        # The ending lets in private domains such as `corp.local`, which the library refuses.
        validate_email(f"a@{domain.replace('_', '-')}.com", check_deliverability=False)
    except EmailNotValidError:
        return False
    return True


@cache
def _secret_detectors() -> tuple[list[Any], Any]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.base import RegexBasedDetector
    from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString

    kinds: list[Any] = list(get_mapping_from_secret_type_to_class().values())
    vendors = [kind() for kind in kinds if issubclass(kind, RegexBasedDetector)]
    return vendors, Base64HighEntropyString()
