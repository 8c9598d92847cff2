"""Defects `pii`: personal data whose places are known, so that leaks can be counted."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args

import numpy as np
import polars as pl
from pydantic import Field

from assay_workers.data.gold import GOLD, gold_span
from assay_workers.defects.damage import replaced
from assay_workers.options import Share

Label = Literal[
    "person",
    "location",
    "organization",
    "email",
    "phone",
    "card",
    "iban",
    "ip_address",
    "national_id",
    "url",
    "secret",
]

# Some announce their value, and some leave it to be known by itself.
_SENTENCES: dict[Label, tuple[str, ...]] = {
    "person": (
        "My name is {person}.",
        "{person} asked me to pass this on.",
        "Kind regards, {person}",
        "I went through this with {person} last week.",
        "cc: {person}",
    ),
    "location": ("I live in {location}.", "Greetings from {location}!", "We moved to {location}."),
    "organization": ("I work for {organization}.", "Sent on behalf of {organization}."),
    "email": ("Please write to {email}.", "From: <{email}>", "(replies to {email}, thanks)"),
    "phone": ("Call me on {phone}.", "Tel. {phone}", "{phone} is best after six."),
    "card": ("My card number is {card}.", "It was charged to {card} twice."),
    "iban": ("Please refund it to {iban}.", "IBAN: {iban}"),
    "ip_address": ("The request came from {ip_address}.", "[client {ip_address}]"),
    "national_id": ("My social security number is {national_id}.", "Filed under {national_id}."),
    "url": ("My profile is at {url}.", "(see {url})"),
    "secret": ("password: {secret}", "I signed in with the token {secret}."),
}
_REGIONS = ("US", "GB", "DE", "FR", "IN", "AU", "BR")


def pii(
    rows: pl.DataFrame,
    *,
    rng: np.random.Generator,
    rate: Share = 0.2,
    entities: Annotated[tuple[Label, ...], Field(min_length=1)] = get_args(Label),
) -> pl.DataFrame:
    """A sentence with one made-up value, before or after the text of a share of the rows."""
    from faker import Faker

    fake = Faker("en_US")
    fake.seed_instance(int(rng.integers(2**32)))
    chosen = rows[rng.choice(len(rows), round(rate * len(rows)), replace=False)]
    sentences = [(label, one) for label in dict.fromkeys(entities) for one in _SENTENCES[label]]
    texts, gold = [], []
    for text in chosen["text"]:
        label, sentence = fake.random_element(sentences)
        before, after = sentence.split(f"{{{label}}}")
        if fake.boolean():
            before = f"{text} {before}"
        else:
            after = f"{after} {text}"
        value = _VALUES[label](fake)
        texts.append(before + value + after)
        gold.append([gold_span(texts[-1], len(before), len(before) + len(value), label)])
    return replaced(
        chosen.with_columns(
            text=pl.Series(texts, dtype=pl.String), gold=pl.Series(gold, dtype=GOLD)
        )
    )


def _phone(fake: Any) -> str:
    """Faker's own often have area codes that do not exist."""
    import phonenumbers

    number: Any = phonenumbers.example_number(fake.random_element(_REGIONS))
    number.national_number += fake.random_int(0, 9_999) - number.national_number % 10_000
    layouts = phonenumbers.PhoneNumberFormat
    layout = fake.random_element([layouts.INTERNATIONAL, layouts.NATIONAL, layouts.E164])
    return phonenumbers.format_number(number, layout)


_VALUES: dict[Label, Callable[[Any], str]] = {
    "person": lambda fake: f"{fake.first_name()} {fake.last_name()}",
    "location": lambda fake: fake.city(),
    "organization": lambda fake: fake.company(),
    "email": lambda fake: fake.free_email(),
    "phone": _phone,
    "card": lambda fake: fake.credit_card_number(),
    "iban": lambda fake: fake.iban(),
    "ip_address": lambda fake: fake.ipv6() if fake.boolean(25) else fake.ipv4(),
    "national_id": lambda fake: fake.ssn(),
    "url": lambda fake: f"{fake.url()}{fake.user_name()}",
    "secret": lambda fake: fake.password(fake.random_int(10, 32), special_chars=False),
}
