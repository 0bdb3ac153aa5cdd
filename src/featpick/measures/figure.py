"""The figures of a profile, in the one form that every renderer shows."""

from dataclasses import dataclass
from typing import Any

SECTIONS = {
    "Size": {
        "n_rows": "Rows",
        "n_features": "Columns",
        "n_classes": "Classes",
        "class_balance": "Class balance",
        "smallest_class": "Smallest class",
        "ds": "Data sparsity (DS)",
        "log_dsr": "Data sparsity ratio (ln DSR)",
        "log_dsr_uncorrelated": "ln DSR if normal and uncorrelated",
        "log_dsr_one_covariance": "ln DSR if normal with one covariance",
        "log_dsr_own_covariances": "ln DSR if normal with a covariance for each class",
        "log_dsr_not_normal": "ln DSR if not normal",
    },
    "Columns": {
        "nominal_share": "Nominal share",
        "missing_share": "Missing share",
        "constant_share": "Constant share",
        "mean_skewness": "Mean |skewness|",
        "skewed_share": "Very skewed share",
        "mean_kurtosis": "Mean excess kurtosis",
        "mean_entropy": "Mean entropy",
    },
    "Redundancy": {
        "mvs": "Multivariate score (MVS)",
        "group": "Group",
        "chance_mvs": "MVS by chance",
        "strongest_partner": "Mean strongest partner",
        "chance_partner": "Strongest partner by chance",
        "duplicate_share": "Near-duplicate share",
        "k_index": "K index",
    },
    "Distribution": {
        "mean_correlation": "Mean correlation within classes",
        "normality": "Normality",
        "henze_zirkler": "Henze-Zirkler statistic",
        "mardia_skewness": "Mardia's skewness",
        "mardia_kurtosis": "Mardia's kurtosis",
        "sdr": "Standard deviation ratio (SDR)",
        "box_m": "Box's M",
        "box_p": "p-value of Box's M",
    },
    "Signal": {
        "best_su": "Best symmetrical uncertainty",
        "mean_su": "Mean symmetrical uncertainty",
        "intrinsic_dimension": "Intrinsic dimension (ID)",
        "idr": "Intrinsic dimension ratio (IDR)",
        "feature_noise": "Feature noise",
        "explained": "Explained by a quick model",
        "linear_share": "Linear share",
        "interaction_share": "Interaction share",
    },
}
_SECTION_OF = {key: section for section, labels in SECTIONS.items() for key in labels}
KEYS = tuple(_SECTION_OF)


@dataclass(frozen=True)
class Figure:
    """A figure of a profile and what it means for this table.

    Attributes
    ----------
    key : str
        The figure's name for programs; `label` is its name for people.
    value : float, int, str or None
        None if it is undefined.
    meaning : str
        One plain sentence. That of an undefined figure starts with "Undefined because".
    sample : str or None
        What the figure was estimated from, if it is not exact: a phrase to follow "estimated from".
    error : float or None
        The standard error of such an estimate. A test's verdict has its level in ``sample`` instead.

    Examples
    --------
    >>> figure = Figure("mvs", 3.14159, "Pairs of columns have little in common.", "200 columns", 0.02)
    >>> figure.section, figure.label, figure.text
    ('Redundancy', 'Multivariate score (MVS)', '3.142 ± 0.02')
    """

    key: str
    value: float | int | str | None
    meaning: str
    sample: str | None = None
    error: float | None = None

    @property
    def section(self) -> str:
        """The heading that the figure belongs under."""
        return _SECTION_OF[self.key]

    @property
    def label(self) -> str:
        return SECTIONS[self.section][self.key]

    @property
    def text(self) -> str:
        """The value as it is shown, with its error if it has one."""
        if self.value is None:
            return "undefined"
        if isinstance(self.value, str):
            return self.value.replace("_", " ")
        shown = f"{self.value:,.0f}" if 1000 <= abs(self.value) < 1e12 else f"{self.value:.4g}"
        is_negligible = self.error is None or self.error < 1e-6 * abs(self.value)
        return shown if is_negligible else f"{shown} ± {self.error:.2g}"

    def to_dict(self) -> dict[str, Any]:
        fields = ("key", "section", "label", "value", "meaning", "sample", "error")
        return {name: getattr(self, name) for name in fields}


def undefined(because: str, *keys: str) -> list[Figure]:
    """Return these figures without a value."""
    return [Figure(key, None, f"Undefined because {because}.") for key in keys]


def percent(share: float) -> str:
    """Show a share, without rounding a few to none or nearly all to all.

    >>> percent(0.256), percent(0.0001), percent(0.999)
    ('26%', 'under 1%', 'over 99%')
    """
    return "under 1%" if 0 < share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"
