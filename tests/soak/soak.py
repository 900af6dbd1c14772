"""Usage: soak.py COREHOUR ENGINE SECONDS SEED, from tests/soak/run

In each round some kinds of work run side by side under one fault. Then the fault is lifted, what failed is
run again, and so is some of what did not. Before and after that, the totals are held against a model's.
A seed repeats the work and the faults, though not the very instruction at which a kill lands.
"""
import re
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

from faults import Fault, faults_for
from model import Finding, Model, Step
from rig import Rig
from work import Work


class Soak:
    def __init__(self, rig: Rig, random: Random) -> None:
        self.rig, self.random = rig, random
        self.model, self.work = Model(), Work(rig, random)
        self.rounds: Counter[str] = Counter()
        self.outcomes: Counter[str] = Counter()
        self.story: list[str] = []  # of this round
        self.fault = Fault(rig, self.model, random)

    def attempt(self, fault: Fault, steps: list[Step], luck: list[float]) -> None:
        """Takes the steps in order, as far as the first that fails."""
        for step, chance in zip(steps, luck):
            step.was_tried = True
            outcome = fault.run(step, chance)
            self.story.append(str(outcome))
            self.outcomes[{0: "succeeded", None: "were killed"}.get(outcome.status, "failed")] += 1
            step.is_acknowledged = outcome.status == 0 and fault.is_binding(step)
            if outcome.status and not (fault.excuse and re.search(fault.excuse, outcome.said)):
                raise Finding(f"this does not tell the cause: {outcome}")
            if outcome.status != 0:
                return

    def check_totals(self) -> None:
        totals, refusals = self.rig.totals()
        if refusals:
            raise Finding(f"with no fault, {refusals[0]}")
        self.model.check(totals)

    def complete(self, steps: list[Step], repeats: bool = False) -> None:
        for step in steps:
            if repeats or not step.is_acknowledged:
                self.story.append(f"with no fault: {' '.join(step.words)}")
                self.rig.must(*step.words)
            step.is_acknowledged = True

    def settle(self, steps: list[Step]) -> None:
        self.model.steps += steps
        self.complete(steps)
        self.check_totals()
        self.model.settle()

    def play_round(self, fault: Fault) -> None:
        self.story, self.fault = [], fault
        fault.prepare()
        self.work.next_round()
        kinds = self.random.sample(self.work.kinds, 4)
        if fault.needs_sync and self.work.sync not in kinds:
            kinds[0] = self.work.sync
        chains = [kind() for kind in kinds]
        luck = [[self.random.random() for _ in chain] for chain in chains]
        self.model.steps = [step for chain in chains for step in chain]
        fault.begin()
        with ThreadPoolExecutor(len(chains)) as pool:
            list(pool.map(self.attempt, [fault] * len(chains), chains, luck))
        fault.end()
        self.rig.check_server()
        if not self.rig.server and (failure := self.rig.start_server()):
            raise Finding(f"with no fault, {failure}")
        self.check_totals()
        for chain in chains:
            self.complete(chain, repeats=self.random.random() < 0.3)
        self.settle([])
        self.rounds[type(fault).__name__] += 1

    def check_store(self) -> None:
        self.rig.must("db", "check")
        self.rig.must("bank", "check")

    def check_detail(self) -> None:
        """What expire took away must be in its archives, whose last part a fault may have cut short."""
        for archive in sorted(self.rig.disk.glob("archives/*")):
            self.story.append(str(self.rig.run(["import", str(archive)])))
        for figure, listing in ("jobs", "jobs -X -o JobID"), ("processes", "procs --list -o pid"):
            listed = self.rig.must(*listing.split(), "--csv", "--noheader").count("\n")
            made = sum(count for (_, name), count in self.model.settled.items() if name == figure)
            if listed != made:
                raise Finding(f"with the archives read back, {listed} {figure} are listed of {made}")

    def play(self, seconds: float) -> None:
        """Each fault comes at least once, however slow the machine."""
        deadline, faults = time.monotonic() + seconds, faults_for(self.rig)
        self.rig.start_server()
        self.settle(self.work.opening())
        self.play_round(self.fault)
        while self.rounds.total() <= len(faults) or time.monotonic() < deadline:
            if self.rounds.total() % len(faults) == 1:
                self.random.shuffle(faults)
            self.play_round(faults[self.rounds.total() % len(faults) - 1](self.rig, self.model, self.random))
        self.story = ["after the last round"]
        self.work.next_round()
        self.model.unjudged.clear()
        self.settle(self.work.sync(starting=0))
        self.check_store()
        self.check_detail()
        self.check_totals()
        self.check_store()


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))


def main(program: str, engine: str, seconds: str, seed: str) -> int:
    print(f"{engine}: SOAK_SEED={seed}", flush=True)
    with tempfile.TemporaryDirectory(prefix="corehour-soak.", dir="/tmp") as folder:
        rig = Rig(program, engine, Path(folder))
        soak = Soak(rig, Random(seed))
        try:
            soak.play(float(seconds))
        except Finding as finding:
            print(f"round {soak.rounds.total() + 1}: {type(soak.fault).__name__} {soak.fault.detail}")
            print(*soak.story, f"FAILED: {finding}", sep="\n")
            return 1
        finally:
            rig.close()
    print(f"rounds: {listed(soak.rounds)}\ncommands under them: {listed(soak.outcomes)}")
    print("the totals are right, and `db check` and `bank check` are clean")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
