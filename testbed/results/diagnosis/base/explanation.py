"""An answer: its sentences, and the rows that they rest on."""

from dataclasses import dataclass, field
from typing import Self

import pandas as pd


@dataclass(repr=False, eq=False)
class Explanation:
    """It prints as its `lines`. `explanation["losses"]` is one of the tables in `evidence`.

    Attributes:
        sentences: Each is a finding, with its evidence after semicolons. Times count from the start of
            measuring.
        evidence: DataFrames by name. Their times count from power-on, as in every table.
    """

    sentences: list[str] = field(default_factory=list)
    evidence: dict[str, pd.DataFrame] = field(default_factory=dict)

    def say(self, *sentences: str | None) -> Self:
        self.sentences += filter(None, sentences)
        return self

    def state(self, *texts: str | None) -> Self:
        """Each gets a full stop."""
        return self.say(*(f"{text}." for text in texts if text))

    def add(self, other: "Explanation") -> Self:
        self.evidence |= other.evidence
        return self.say(*other.sentences)

    @property
    def lines(self) -> list[str]:
        """Each finding on a line of its own, and its evidence listed below."""
        lines = []
        for sentence in self.sentences:
            finding, *facts = sentence.removesuffix(".").split("; ")
            lines += [f"{finding}.", *(f"  - {fact}" for fact in facts)]
        return lines

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.evidence[name]

    def __contains__(self, text: str) -> bool:
        return any(text in each for each in (*self.sentences, str(self)))

    def __repr__(self) -> str:
        return "\n".join(self.lines)
