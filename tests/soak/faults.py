"""What goes wrong. A fault lasts for one round's work."""
import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from statistics import median
from typing import Optional

from model import Finding, Model, Step
from rig import MS_RDONLY, MS_REMOUNT, Outcome, Rig

DAY = 86400
SERVER_IS_GONE = "no answer from the server|the server broke off"


class Fault:
    """None at all."""

    excuse: Optional[str] = None  # what a command that fails must say
    needs_sync = False

    def __init__(self, rig: Rig, model: Model, random: Random) -> None:
        self.rig, self.model, self.random = rig, model, random
        self.detail = ""

    def prepare(self) -> None:
        """Comes before the round's jobs and processes have ended."""

    def begin(self) -> None:
        """Comes just before the commands that read them."""

    def run(self, step: Step, luck: float) -> Outcome:
        return self.rig.run(step.words)

    def is_binding(self, step: Step) -> bool:
        """Whether a success says that all of the step is stored."""
        return True

    def end(self) -> None:
        pass


class KilledCommands(Fault):
    def run(self, step: Step, luck: float) -> Outcome:
        return self.rig.run(step.words, kill_at=luck * 1.2)


class Sudden(Fault):
    """It strikes while the commands run."""

    def begin(self) -> None:
        delay = self.random.random() * 2 * median(self.rig.seconds_taken.values())
        self.striking = ThreadPoolExecutor(1).submit(self.strike_after, delay)

    def strike_after(self, seconds: float) -> None:
        time.sleep(seconds)
        self.strike()

    def strike(self) -> None:
        raise NotImplementedError

    def end(self) -> None:
        self.striking.result()


class KilledServer(Sudden):
    excuse = SERVER_IS_GONE + "|is stopping"

    def begin(self) -> None:
        self.way = self.random.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM])
        self.detail = self.way.name
        super().begin()

    def strike(self) -> None:
        self.rig.stop_server(self.way)


class CrashedDatabase(Sudden):
    excuse = "connection|may or may not"

    def strike(self) -> None:
        self.rig.postgres("halt", "immediate")
        self.rig.postgres("start")


class ClockStep(Sudden):
    """The clock is wrong from some moment on, or has been since an earlier pass of sync."""

    excuse = "in the future|by its clock"
    needs_sync = True

    def prepare(self) -> None:
        self.error = self.random.choice([-1, 1]) * self.random.choice([5, 3600, 2 * DAY, 30 * DAY])
        self.detail = f"{self.error:+} s"
        if self.random.random() < 0.5:
            self.strike()
            self.rig.must("sync")
            self.detail += " for half an hour"

    def strike(self) -> None:
        self.rig.set_clock(self.error)

    def is_binding(self, step: Step) -> bool:
        """sync does not ask for what it takes to be the future."""
        return step.words[0] != "sync"

    def end(self) -> None:
        super().end()
        self.rig.set_clock()


class FullDisk(Fault):
    excuse = "make room|No space left"

    def begin(self) -> None:
        room = self.random.choice([0, 4, 32, 256]) * 1024
        self.detail = f"{room} bytes free"
        if self.rig.is_sqlite and self.random.random() < 0.5:
            self.rig.stop_server(signal.SIGTERM)  # which gives back the room that the write-ahead log had
            self.rig.start_server()
        self.rig.leave_room(room)

    def end(self) -> None:
        self.rig.mount(MS_REMOUNT)
        # PostgreSQL stops when it cannot write its log.
        if not self.rig.is_sqlite and not (self.rig.disk / "postgres/data/postmaster.pid").exists():
            self.rig.postgres("start")


class ReadOnlyStore(Fault):
    excuse = "must be writable|[Rr]ead-only|" + SERVER_IS_GONE

    def begin(self) -> None:
        self.rig.stop_server(self.random.choice([signal.SIGKILL, signal.SIGTERM]))
        self.set_read_only(True)
        self.rig.start_server()

    def set_read_only(self, is_on: bool) -> None:
        if self.rig.is_sqlite:
            self.rig.mount(MS_REMOUNT | is_on * MS_RDONLY)
        else:
            self.rig.postgres("psql", "-c", "SET default_transaction_read_only = off",
                              "-c", f"ALTER DATABASE corehour SET default_transaction_read_only = {is_on}")

    def end(self) -> None:
        self.rig.stop_server(signal.SIGTERM)
        self.set_read_only(False)


class HangingScheduler(Fault):
    """sync's clocks run fast here, so that its patience is soon over: with a busy store too."""

    excuse = "did not answer in time|a signal ended it|too long|timeout"
    needs_sync = True

    def begin(self) -> None:
        name = self.random.choice(["sacct", "squeue", "scontrol", "sacctmgr"])
        way = self.random.choice(["hangs", "hangs-midway", "hangs-at-exit", "hangs-inside", "dies-midway"])
        self.detail = f"{name} {way}"
        (self.rig.slurm / "trouble").write_text(self.detail + "\n")

    def run(self, step: Step, luck: float) -> Outcome:
        if step.words[0] != "sync":
            return super().run(step, luck)
        outcome = self.rig.run(step.words, FAKETIME=f"+{self.rig.ahead} x60",
                               FAKETIME_DONT_FAKE_MONOTONIC="0")
        if outcome.status == 0:
            raise Finding(f"it did not notice: {outcome}")
        return outcome

    def end(self) -> None:
        (self.rig.slurm / "trouble").unlink()
        for _ in range(1000):
            if not any("sleep\0" in read_or_nothing(name) for name in Path("/proc").glob("[0-9]*/cmdline")):
                return
            time.sleep(0.01)
        raise Finding("the scheduler's command was left hanging")


def read_or_nothing(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


class DamagedStore(Fault):
    """A copy is damaged. Its answers must be right, unless a check finds the damage.

    SQLite has no checksums, so single bits can change a name unseen. Those must only not crash or hang it.
    """

    def begin(self) -> None:
        self.rig.stop_server(signal.SIGTERM)
        self.rig.must("balance")  # the last to close the store moves the write-ahead log into it
        self.copy = self.rig.disk / "damaged/store.db"
        self.copy.parent.mkdir()
        self.copy.write_bytes(self.spoil(bytearray(Path(self.rig.store).read_bytes())))
        self.place = ["--db", str(self.copy)]
        totals, refusals = self.rig.totals(*self.place)
        checks = [self.rig.run([name, "check", *self.place]) for name in ("db", "bank")]
        if not any(check.status for check in checks) and not self.detail.startswith("bits"):
            if refusals:
                raise Finding(f"the checks find nothing, yet {refusals[0]}")
            self.model.check(totals)
        for question in "jobs -o all", "report --by day,name,size", "procs --list", "bank statement logged":
            self.rig.run([*question.split(), *self.place, "--csv"])
        self.rig.start_server()

    def spoil(self, store: bytearray) -> bytearray:
        way, size = self.random.choice(["cut", "zeros", "noise", "bits"]), self.random.choice([512, 8192])
        places = [self.random.randrange(0, len(store), size) for _ in range(self.random.choice([1, 4, 30]))]
        self.detail = f"{way} at {len(places)} places"
        if way == "cut":
            return store[:max(places[0], size)]
        for place in places:
            if way == "bits":
                store[place + self.random.randrange(size)] ^= 1 << self.random.randrange(8)
            else:
                store[place:place + size] = bytes(size) if way == "zeros" else self.random.randbytes(size)
        return store

    def run(self, step: Step, luck: float) -> Outcome:
        if "--server" not in step.words:
            self.rig.run([word.replace("/archives/", "/damaged/") for word in step.words] + self.place)
        return super().run(step, luck)

    def end(self) -> None:
        shutil.rmtree(self.copy.parent)


def faults_for(rig: Rig) -> list[type[Fault]]:
    """SOAK_FAULTS may name some of them."""
    faults = [KilledCommands, KilledCommands, KilledServer, ClockStep, FullDisk, ReadOnlyStore,
              HangingScheduler, DamagedStore if rig.is_sqlite else CrashedDatabase]
    names = os.environ.get("SOAK_FAULTS", "").split()
    return [fault for fault in faults if fault.__name__ in names] or faults
