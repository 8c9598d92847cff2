"""Whether a string that has the shape of an identifier is one, in its library's judgement."""

import ipaddress
import re
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

# The most populous numbering plans, by whether a national number is written with a leading zero.
_PLANS_WITH_ZERO = (44, 49, 33, 91, 81, 61, 31, 86, 62, 92, 234, 90, 82, 27)
_PLANS_WITHOUT = (1, 86, 91, 55, 34, 39, 52, 48)
_LONGEST_KEY = 256
_MIXED = re.compile(r"(?:[A-Za-z]+[0-9]+){3}")


def by_stdnum(*modules: str) -> Callable[[str], bool]:
    return lambda value: any(_stdnum(module).is_valid(value) for module in modules)


def is_card(value: str) -> bool:
    digits = _digits(value)
    fewest = 12 if value.isdigit() else 14
    possible = fewest <= len(digits) <= 19 and len(set(digits)) > 1
    return possible and _stdnum("luhn").is_valid(digits)


def is_email(value: str) -> bool:
    """By its domain alone: an address with a slip before the @ still names its owner."""
    return _is_domain(value.rpartition("@")[2])


def is_url(value: str) -> bool:
    try:
        return bool(urlsplit(value).hostname)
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
    from phonenumbers import PhoneNumber, is_valid_number

    digits = _digits(value)
    plans = _PLANS_WITH_ZERO if digits.startswith("0") else _PLANS_WITHOUT
    # Fewer digits in a row are valid somewhere, whatever they are.
    fewest = 10 if value.isdigit() else 9
    return fewest <= len(digits) <= 12 and any(
        is_valid_number(PhoneNumber(plan, int(digits))) for plan in plans
    )


def has_digits(fewest: int, most: int) -> Callable[[str], bool]:
    return lambda value: fewest <= len(_digits(value)) <= most


def is_key(value: str) -> bool:
    """A vendor's format, or too random for words. No plug-in's `verify` is called: it goes online."""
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
