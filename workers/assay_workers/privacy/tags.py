"""From a model's tags for tokens to entities made of whole words."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import regex

from assay_shared.arrays import Floats, Ints
from assay_shared.errors import InputError, listed
from assay_workers.privacy.mentions import WORD

LEAST_SCORE = 0.05
"""Every word has some chance of being an entity. Below this it is no candidate."""

_SYNONYMS = {
    "person": "per pers name firstname lastname middlename givenname surname patient",
    "location": "loc gpe fac city state county country",
    "organization": "org organisation company companyname",
    "email": "emailaddress",
    "phone": "phonenumber telephonenum tel",
    "card": "creditcard creditcardnumber",
    "iban": "ibancode",
    "ip_address": "ip ipv4 ipv6 ipaddress",
    "national_id": "ssn socialnum socialnumber",
    "secret": "password",
    "date": "datetime dateofbirth dob",
    "address": "street streetaddress buildingnum buildingnumber",
    "postcode": "zip zipcode",
}
_OURS = {name: label for label, names in _SYNONYMS.items() for name in names.split()}
_PIECE = regex.compile(rf"{WORD.pattern}|\S", regex.VERSION1)


@dataclass(frozen=True)
class Tags:
    labels: list[str]
    membership: Floats
    """Tags by labels: 1 where the tag is of that label."""
    opens: Floats
    """For each tag, 1 if it begins an entity and -1 if it continues one."""

    @classmethod
    def of(cls, model: str, names: Mapping[int, str]) -> Self:
        """From the model's own names: BIO, BIOES, BILOU or bare."""
        parts = [re.split(r"(?<=^[BIESLU])[-_]", names[n]) for n in range(len(names))]
        own = [part[-1].lower() for part in parts]
        if "o" not in own:
            raise InputError(
                f"The model {model!r} does not tag entities: it has no tag `O` for other words, "
                f"only {listed(names.values())}. Give a token-classification model for entities."
            )
        ours = [_OURS.get(re.sub(r"[\W_]", "", name), name) for name in own]
        labels = sorted(set(ours) - {"o"})
        opens = [0 if len(part) == 1 else 1 if part[0] in "BSU" else -1 for part in parts]
        return cls(labels, np.equal.outer(ours, labels).astype(float), np.array(opens, float))

    def entities(
        self, text: str, offsets: Ints, chances: Floats
    ) -> Iterator[tuple[int, int, str, float]]:
        """The start, end, label and score of each run of words that the model takes for one.

        A run is as sure as its surest word, since half of a name gives the rest away.
        """
        if not len(offsets):
            return
        pieces = list(_PIECE.finditer(text))
        # Models are trained on each word's first token.
        firsts = np.searchsorted(offsets[:, 1], [piece.start() for piece in pieces], "right")
        chances = chances[np.minimum(firsts, len(offsets) - 1)]
        by_label = chances @ self.membership
        scores, opening = by_label.sum(1).clip(max=1), chances @ self.opens
        tagged = np.flatnonzero(scores >= LEAST_SCORE)
        relabelled = np.diff(by_label[tagged].argmax(1), prepend=-1) != 0
        begins = np.where(opening[tagged] == 0, relabelled, opening[tagged] > 0)
        for run in np.split(tagged, np.flatnonzero(begins | (np.diff(tagged, prepend=-2) > 1))):
            if words := [place for place in run if pieces[place][0][0].isalnum()]:
                start, end = pieces[words[0]].start(), pieces[words[-1]].end()
                label = self.labels[by_label[words].sum(0).argmax()]
                yield start, end, label, float(scores[words].max())
