"""The view of a profile."""

from featpick.measures.figure import SECTIONS
from featpick.measures.profile import Profile
from featpick.report.document import Number, Origin, Screen, Table, lines
from featpick.report.views.common import opening
from featpick.report.wording import capital, listed


def in_brief(profile: Profile) -> str:
    """What a reader of a selection should know of the table."""
    parts = []
    if profile.mvs is not None:
        parts.append(f"{capital(profile.figure('group').text)} (MVS {profile.figure('mvs').text}).")
    if profile.intrinsic_dimension is not None:
        parts.append(profile.figure("intrinsic_dimension").meaning)
    return " ".join(parts) or profile.figure("mvs").meaning


def screen(profile: Profile, origin: Origin) -> Screen:
    twins = [" ~ ".join(group[:4]) + (" ~ …" if len(group) > 4 else "") for group in profile.duplicates]
    return [
        *opening(origin, f"{capital(profile.task)}.", origin.set_aside, origin.questions),
        *(_figures(profile, section) for section in SECTIONS),
        *lines(
            ("Profile", in_brief(profile)),
            ("Skewed", listed(profile.skewed)),
            ("Duplicates", listed(twins, 5)),
        ),
    ]


def _figures(profile: Profile, section: str) -> Table:
    rows = [
        (
            figure.label,
            Number(None, figure.text),
            figure.meaning + (f" Estimated from {figure.sample}." if figure.sample else ""),
        )
        for figure in profile.figures
        if figure.section == section
    ]
    return Table((section, "Value", "Meaning"), rows)
