"""Experiments over a corpus of tables: `run` them, `learn` the advice from them, `report` what they show."""

from featpick.study.findings import Findings
from featpick.study.learning import learn
from featpick.study.reporting import report
from featpick.study.running import PARTS, Run, run
from featpick.study.settings import Settings

__all__ = ["PARTS", "Findings", "Run", "Settings", "learn", "report", "run"]
