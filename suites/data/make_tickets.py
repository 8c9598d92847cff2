"""Write tickets.csv, the synthetic support tickets of the quickstart, and a messy export.

A ticket's queue is that of its main topic. As in real tickets, the text does not always give it
away: some topics belong to two queues, some tickets raise two topics, and subjects can be vague.
"""

import csv
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

import yaml

FOLDER = Path(__file__).parent

_TICKETS = 3_000
_CUSTOMERS = 1_400
_OPENING_DAY = datetime(2025, 1, 6, tzinfo=UTC)
_MEAN_SECONDS_APART = 10_000
_TYPOS_PER_WORD = (0, 0, 0.03, 0.1)  # Half of the customers type with care.
_MOST_WORDS_IN_COMMON = 0.6


@dataclass(frozen=True)
class Topic:
    queues: dict[str, float]
    subject: str
    problems: list[str]
    request: str


@dataclass(frozen=True)
class Writer:
    topics: list[Topic]
    slots: dict[str, list[str]]
    random: Random

    def ticket(self) -> tuple[str, str, str]:
        """A subject, a body and a queue."""
        topic = self._topic()
        [queue] = self.random.choices(list(topic.queues), list(topic.queues.values()))
        subject = self._expand("<vague_subject>" if self._chance(0.4) else topic.subject)
        return _capitalized(subject), self._typed(self._body(topic)), queue

    def _topic(self) -> Topic:
        weights = [sum(topic.queues.values()) for topic in self.topics]
        return self.random.choices(self.topics, weights)[0]

    def _body(self, topic: Topic) -> str:
        phrases = [self.random.choice(topic.problems)]
        if self._chance(0.25):
            phrases.append(self.random.choice(self._topic().problems))
            self.random.shuffle(phrases)  # People do not always begin with what matters most.
            phrases[1] = f"<aside> {phrases[1]}"
        if self._chance(0.55):
            phrases.append(topic.request)
        if self._chance(0.7):
            phrases.insert(self.random.randint(0, len(phrases)), "<background>")
        greeting = "<greeting>" if self._chance(0.4) else ""
        closing = "<closing>" if self._chance(0.35) else ""
        sentences = [_sentence(self._expand(phrase)) for phrase in phrases]
        return self._expand(" ".join([greeting, *sentences, closing]))

    def _expand(self, phrase: str) -> str:
        choose = self.random.choice
        while re.search("[<[]", phrase):
            phrase = re.sub(r"\[(.*?)\]", lambda found: choose(found[1].split("|")), phrase)
            phrase = re.sub(r"<(\w+)>", lambda found: choose(self.slots[found[1]]), phrase)
        return " ".join(re.sub("#", lambda _: choose("123456789"), phrase).split())

    def _typed(self, text: str) -> str:
        rate = self.random.choice(_TYPOS_PER_WORD)
        text = re.sub(
            r"[a-z]{4,}", lambda word: self._typo(word[0]) if self._chance(rate) else word[0], text
        )
        return text.lower().replace("'", "") if self._chance(0.12) else text

    def _typo(self, word: str) -> str:
        place = self.random.randrange(1, len(word) - 1)
        this, following = word[place], word[place + 1]
        slip = self.random.choice([following, following + this, this + this + following])
        return word[:place] + slip + word[place + 2 :]

    def _chance(self, probability: float) -> bool:
        return self.random.random() < probability


def _capitalized(text: str) -> str:
    return text[0].upper() + text[1:]


def _sentence(phrase: str) -> str:
    asks = phrase.startswith(("can ", "could ", "would ", "is ", "what ", "do "))
    return _capitalized(phrase) + ("?" if asks else ".")


def _unlike_tickets(writer: Writer) -> list[tuple[str, str, str]]:
    """Skip a ticket that is nearly an earlier one: the suite adds its own duplicates."""
    tickets: list[tuple[str, str, str]] = []
    earlier: dict[str, list[set[str]]] = {}
    while len(tickets) < _TICKETS:
        subject, body, queue = writer.ticket()
        words = set(re.findall(r"[a-z]+", f"{subject} {body}".lower()))
        others = earlier.setdefault(queue, [])
        if all(len(words & other) < _MOST_WORDS_IN_COMMON * len(words | other) for other in others):
            tickets.append((subject, body, queue))
            others.append(words)
    # Short tickets are skipped more often towards the end, which must not look like a trend.
    writer.random.shuffle(tickets)
    return tickets


def write_tickets(path: Path) -> None:
    phrases = yaml.safe_load((FOLDER / "ticket_phrases.yaml").read_text(encoding="utf-8"))
    random = Random(0)
    writer = Writer([Topic(**topic) for topic in phrases["topics"]], phrases["slots"], random)
    created = _OPENING_DAY
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["ticket_id", "customer", "created", "subject", "body", "queue"])
        for number, ticket in enumerate(_unlike_tickets(writer), start=1):
            created += timedelta(seconds=random.randrange(1, 2 * _MEAN_SECONDS_APART))
            customer = int(_CUSTOMERS * random.random() ** 1.5)  # A few write often.
            table.writerow([f"T{number:04}", f"C{customer:04}", f"{created:%FT%TZ}", *ticket])


def write_messy_export(tickets: Path, path: Path) -> None:
    """The same tickets with one in five sent to any queue, and some exported twice."""
    random = Random(0)
    with tickets.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    queues = [row["queue"] for row in rows]
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["message", "queue"])
        for row in rows:
            queue = random.choice(queues) if random.random() < 0.2 else row["queue"]
            copies = 2 if random.random() < 0.05 else 1
            table.writerows([[f"{row['subject']}: {row['body']}", queue]] * copies)


if __name__ == "__main__":
    write_tickets(FOLDER / "tickets.csv")
    write_messy_export(FOLDER / "tickets.csv", FOLDER / "messy.csv")
