"""Says in plain sentences why a run went as it did. Each states what the tables hold, and guesses nothing."""

from testbed.results.diagnosis.base.explanation import Explanation
from testbed.results.diagnosis.diagnosis import Diagnosis

__all__ = ["Diagnosis", "Explanation"]
