"""What the parser is told about the cells, and what it has to say about them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from featpick.errors import Message, Option
from featpick.phrases import counted, listed

DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True)
class Conventions:
    """How numbers and dates are spelled, as far as it is known. The options are those of `ReadOptions`."""

    decimal: str | None = None
    thousands: str | None = None
    date_order: DateOrder | None = None
    latest_year: int | None = None
    numeric: Collection[str] = ()
    comma_separated: bool = False
    # The decimal marks that columns which are numbers already have proven.
    marks: Collection[str] = ()
    # An ambiguous cell raises an error only in these columns; any other column then stays text.
    needed: Collection[str] | None = None

    @property
    def stated_mark(self) -> str | None:
        return self.decimal or {".": ",", ",": "."}.get(self.thousands or "")

    def needs(self, name: str) -> bool:
        return self.needed is None or name in self.needed


@dataclass
class Log:
    """The parts of the summary, the notes, and the options that were guessed."""

    how: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    guessed: dict[str, Any] = field(default_factory=dict)
    # The words that stood for a missing number, such as NA.
    markers: set[str] = field(default_factory=set)

    def add_how(self, part: str) -> None:
        if part not in self.how:
            self.how.append(part)

    def note(self, sentence: str, option: Option | None = None) -> None:
        """Add a sentence, which ends with the option that changes what it reports."""
        self.notes.append(Message(sentence, " (", option, ").") if option else f"{sentence}.")

    def note_each(self, sentence: str, items: Sequence[str], option: Option | None = None) -> None:
        """Add one note for all of `items`, if there are any; they take the place of ``{}``."""
        if items:
            self.note(sentence.format(listed(items)), option)

    def note_skipped(self, count: int, where: str, first_row: Iterable[object], option: str) -> None:
        text = next((str(cell) for cell in first_row if cell not in (None, "")), "")
        self.note(f"Skipped {counted(count, 'row')} {where}, starting with {shown(text)}", Option(option))


def shown(cell: str) -> str:
    """Quote a cell for a message: short, and with control characters spelled out."""
    return repr(cell if len(cell) <= 40 else cell[:37] + "...")
