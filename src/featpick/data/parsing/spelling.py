"""What a single cell looks like. The patterns mean the same to Python and to polars."""

import re
from enum import Enum

# These mean "missing" in any column; compared in lower case.
MISSING = frozenset(
    {"", "?", "nan", "<na>", "<null>", "null", "(null)", "\\n", "n/a", "#n/a", "#na", "nat"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# These do so among numbers and dates; among words they may be labels.
MISSING_NUMBER = MISSING | frozenset(
    {"na", "n.a.", "n.a", "nd", "n.d.", "none", "nil", "missing", "unknown", "not available", "(blank)"}
    | {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "..", "...", "*", "??", "-nan"}
)

CURRENCY = "(?:US|[ACR])?[$€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD"
GROUPING = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
MINUS = "\N{MINUS SIGN}\N{EN DASH}"
# Loose on purpose: it only has to tell numbers from words.
NUMBER = (
    rf"^(?:[-+({MINUS}\s]|{CURRENCY})*[.,]?[0-9]+(?:[.,][0-9]+|[{GROUPING}][0-9]{{3}})*\.?(?:[eE][-+]?[0-9]+)?"
    rf"(?:[-%)\s]|{CURRENCY})*$|^[-+]?(?i:inf|infinity)$"
)
MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*"
DATE = (
    rf"^\s*(?:[A-Za-z]{{3,9}},? )?(?:[0-9]{{1,4}}[-/.][0-9]{{1,2}}[-/.][0-9]{{1,4}}|[0-9]{{4}}-[0-9]{{2}}$"
    rf"|[0-9]{{1,4}}(?:st|nd|rd|th)?[-/. ]*{MONTH}[-/., ]*[0-9]{{2}}|{MONTH}[-/. ]+[0-9].*[0-9]{{2}})"
)
CLOCK = r"[0-9]:[0-5][0-9]"
_OCTET = "(?:25[0-5]|2[0-4][0-9]|1?[0-9]{1,2})"
IP_ADDRESS = rf"^{_OCTET}(?:\.{_OCTET}){{3}}$"
# A spreadsheet runs text that starts like this, unless it is a number or a lone sign.
FORMULA = r"^\s*[-+=@][-+\s]*[^-+\s]|^[\t\r]"
KNOWN_UNIT = (
    r"(?:[mgsh]|°[CF]?|(?i:[kmµμn]g|[kcmµμn]m|[mdcµμ]l|ms|cc|lbs?|oz|ft|in|mi|sqft|[kmg]?hz|[kmgt]b|[km]wh?"
    r"|mah|[kh]?pa|psi|mmhg|bpm|rpm|mph|mpg|hp|kcal|ppm|px|(?:sec|min|h(?:ou)?r|day|week|month|y(?:ea)?r)s?))"
    r"[23²³]?(?:/[A-Za-z]+[23²³]?)?"
)
# After a space any word is a unit. Without one, 12B or 3rd is a label.
MEASURE = (
    rf"^([-+{MINUS}]?[.,]?[0-9]+(?:[.,][0-9]+|[{GROUPING}][0-9]{{3}})*)"
    rf"({KNOWN_UNIT}|\s+[A-Za-zµμ°Ω][A-Za-zµμΩ/]*[23²³]?)$"
)
HAS_UNIT = f"%|{CURRENCY}|{MEASURE}"

is_number = re.compile(NUMBER).match
_is_date = re.compile(DATE).match


class Kind(Enum):
    BLANK = 0
    NUMBER = 1
    DATE = 2
    WORD = 3


def kind_of(cell: str) -> Kind:
    """Classify a cell that has no padding.

    >>> [kind_of(cell).name for cell in ("n/a", "$1,200.50", "3 May 2021", "red")]
    ['BLANK', 'NUMBER', 'DATE', 'WORD']
    """
    if cell.isascii() and cell.removeprefix("-").replace(".", "", 1).isdigit() and len(cell) <= 60:
        return Kind.NUMBER  # Most cells are, and the patterns are slow.
    if cell.lower() in MISSING_NUMBER:
        return Kind.BLANK
    if len(cell) > 60:
        return Kind.NUMBER if cell.isdigit() else Kind.WORD
    if _is_date(cell):
        return Kind.DATE
    return Kind.NUMBER if is_number(cell) else Kind.WORD
