"""What the store must hold, worked out without corehour."""
from collections import Counter
from dataclasses import dataclass, field

# By (a cluster, a host or a project; a figure). Credits are counted in core-seconds.
Totals = Counter[tuple[str, str]]


class Finding(Exception):
    """corehour has done wrong."""


@dataclass
class Step:
    """A command, and what it adds to the totals however often it is run."""

    words: list[str]
    adds: Totals = field(default_factory=Counter)
    is_acknowledged: bool = False
    was_tried: bool = False


class Model:
    def __init__(self) -> None:
        self.settled: Totals = Counter()
        self.steps: list[Step] = []
        self.unjudged = {("live", "held")}  # until the last running job has ended

    def check(self, stored: Totals) -> None:
        """All that was acknowledged must be there, and of the rest no more than was tried."""
        keys = {*stored, *self.settled, *(key for step in self.steps for key in step.adds)}
        for key in keys - self.unjudged:
            sure = self.settled[key] + sum(step.adds[key] for step in self.steps if step.is_acknowledged)
            open_ = [step.adds[key] for step in self.steps if step.was_tried and not step.is_acknowledged]
            least, most = sure + sum(min(n, 0) for n in open_), sure + sum(max(n, 0) for n in open_)
            if not least <= stored[key] <= most:
                raise Finding(f"{' '.join(key)} is {stored[key]}, and should be from {least} to {most}")

    def settle(self) -> None:
        for step in self.steps:
            self.settled.update(step.adds)
        self.steps = []
