"""The view of `select`'s result."""

from featpick.auto.result import Result
from featpick.report.document import Origin, Screen, lines
from featpick.report.views import profile
from featpick.report.views import selection_text as text
from featpick.report.views.common import opening
from featpick.report.wording import capital, listed


def screen(result: Result, origin: Origin) -> Screen:
    return opening(origin, text.task(result), text.set_aside(result), result.questions) + lines(
        ("Profile", profile.in_brief(result.profile)),
        ("Method", f"{capital(result.method_title)}. {result.method_reason}"),
        ("Result", text.worth(result)),
        ("Kept", ", ".join(result.selected) if len(result.selected) <= 40 else listed(result.selected, 30)),
        ("Stable", text.steadiness(result)),
    )
