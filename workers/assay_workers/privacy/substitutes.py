"""Plausible values that stand in for a row's entities."""

import random
import string
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import regex

from assay_workers.privacy.mentions import WORD, fold, forms, is_title
from assay_workers.privacy.shapes import MONTHS

_TRIES = 20
_LONGEST = 64
_NONE_LEFT = "[...]"
_FAKES = {
    "location": "city",
    "organization": "company",
    "institution": "company",
    "misc": "language_name",
    "email": "safe_email",
    "card": "credit_card_number",
    "iban": "iban",
    "ip_address": "ipv4_private",
    "address": "street_address",
}
_DATE_PART = regex.compile(r"\d+(?:st|nd|rd|th)?|\p{L}{3,}")
_ALPHABETS = (string.digits, string.ascii_uppercase, string.ascii_lowercase)
_of_thread = threading.local()


def substitutes(values: Sequence[tuple[str, str]], seed: str) -> list[str]:
    """One for each (value, label) of a row: the same for equal values, and holding none of them."""
    row = _Row(values, seed)
    return [row.substitute(value, label) for value, label in values]


class _Row:
    def __init__(self, values: Sequence[tuple[str, str]], seed: str) -> None:
        self.fake = _faker()
        self.fake.seed_instance(seed)
        self.originals = {fold(value) for value, _ in values}
        self.lengths = {len(value) for value in self.originals}
        self.taken = {fold(form) for value in set(values) for form in forms(*value)}
        self.by_value: dict[str, str] = {}
        self.by_name: dict[str, str] = {}

    def substitute(self, value: str, label: str) -> str:
        if (key := fold(value)) not in self.by_value:
            self.by_value[key] = (
                self._person(value)
                if label == "person"
                else self._fresh(partial(_draw, self.fake, value[:_LONGEST], label))
            )
        return self.by_value[key]

    def _person(self, value: str) -> str:
        """Word by word, so that `Smith` stays the surname of `John Smith`."""
        words, new = WORD.findall(value[:_LONGEST]), []
        for place, word in enumerate(words):
            if place == 0 and len(words) > 1 and is_title(word):
                new.append(word)
                continue
            if (key := fold(word)) not in self.by_name:
                is_surname = 0 < place == len(words) - 1
                self.by_name[key] = self._fresh(partial(_draw_name, self.fake, word, is_surname))
            new.append(self.by_name[key])
        name = " ".join(new)
        return name if name and not self._holds_original(name) else self._fresh(self.fake.name)

    def _fresh(self, draw: Callable[[], str]) -> str:
        for _ in range(_TRIES):
            new = draw()
            words = {fold(new), *map(fold, WORD.findall(new))}
            if self.taken.isdisjoint(words) and not self._holds_original(new):
                self.taken.add(fold(new))
                return new
        return "" if self._holds_original(_NONE_LEFT) else _NONE_LEFT

    def _holds_original(self, new: str) -> bool:
        new = fold(new)
        lengths = self.lengths.intersection(range(1, len(new) + 1))
        parts = (new[at : at + size] for size in lengths for at in range(len(new) - size + 1))
        return not self.originals.isdisjoint(parts)


def _faker() -> Any:
    if not hasattr(_of_thread, "faker"):
        from faker import Factory

        _of_thread.faker = Factory.create("en_US", use_weighting=False)
    return _of_thread.faker


def _draw(fake: Any, value: str, label: str) -> str:
    rng: random.Random = fake.random
    match label:
        case "date":
            return str(_DATE_PART.sub(partial(_date_part, rng), value))
        case "age":
            return str(rng.randint(18, 90))
        case "phone":  # North America keeps these for fiction.
            return f"{'+1 ' * ('+' in value)}{rng.randint(201, 989)}-555-01{rng.randint(0, 99):02}"
        case "url":
            return f"https://{fake.safe_domain_name()}/{fake.slug()}"
        case _ if label in _FAKES:
            return str(getattr(fake, _FAKES[label])())
    return str(regex.sub(r"[^\s\p{P}+]", partial(_like, rng), value))


def _draw_name(fake: Any, word: str, is_surname: bool) -> str:
    if len(word) == 1 and word.isupper():
        return f"{fake.random_uppercase_letter()}."
    if is_surname:
        return str(fake.last_name())
    known = fake.provider("faker.providers.person")
    for names in (known.first_names_female, known.first_names_male):
        if word.capitalize() in names:
            return str(fake.random_element(names))
    return str(fake.first_name())


def _date_part(rng: random.Random, part: regex.Match[str]) -> str:
    if part[0].isalpha():
        return part[0] if part[0] == "and" else rng.choice(MONTHS)
    if len(part[0]) == 4 and part[0].isdigit():
        return str(rng.randint(1950, 2025))
    # Valid as a day, a month, an hour or a minute.
    number = str(rng.randint(1, 12))
    return number if regex.search(r"\p{L}{3}", part.string) else number.zfill(2)


def _like(rng: random.Random, character: regex.Match[str]) -> str:
    return rng.choice(_ALPHABETS[0 if character[0].isdigit() else 1 + character[0].islower()])
