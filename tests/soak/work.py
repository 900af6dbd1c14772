"""The site's daily work. Each kind has its own cluster, host or project, and gives a round's steps."""
import gzip
import os
import subprocess
import time
from collections import Counter
from dataclasses import dataclass, replace
from random import Random
from typing import Callable

from model import Step, Totals
from rig import HELPERS, Rig

HOUR, DAY = 3600, 86400
FIRST_DAY = 1262304000
FUNDS = 10**9  # credits
# Those that `sync` asks sacct for, in its order as far as End, where the stand-in looks.
HEADER = ("JobID|JobIDRaw|User|Group|UID|GID|Account|WCKey|Partition|QOS|ExitCode|Submit|Eligible|Start|End|"
          "ElapsedRaw|Suspended|Timelimit|AllocCPUS|NNodes|NTasks|AllocTRES|ReqMem|TotalCPU|UserCPU|"
          "SystemCPU|MaxRSS|MaxVMSize|MaxPages|TRESUsageInTot|TRESUsageInMax|NodeList|Reservation|JobName|"
          "Comment|WorkDir|State\n")


def iso(instant: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(instant))


def clock(seconds: int) -> str:
    return f"{seconds // HOUR}:{seconds // 60 % 60:02}:{seconds % 60:02}"


@dataclass
class Job:
    number: int
    project: str
    start: int
    seconds: int
    cores: int

    def record(self) -> str:
        return (f"{self.number}|{self.number}|u{self.number % 7}|users|||{self.project}||batch|normal|0:0|"
                f"{self.start}|{self.start}|{self.start}|{self.start + self.seconds}|{self.seconds}||"
                f"10:00:00|{self.cores}|1||cpu={self.cores}||00:01:00||||||||n1||job{self.number % 5}|||"
                "COMPLETED\n")

    def queue_line(self, now: int) -> str:
        return (f"{self.number}|{self.number}|RUNNING|{self.start}|{self.start}|{clock(now - self.start)}|"
                f"10:00:00|cpu={self.cores},node=1|n1|u{self.number % 7}|users|||{self.project}||batch|"
                f"normal||9|None||job{self.number % 5}|\n")


def usage_of(jobs: list[Job], name: str) -> Totals:
    used = sum(job.cores * job.seconds for job in jobs)
    return Counter({(name, "jobs"): len(jobs), (name, "core_seconds"): used, (name, "spent"): used})


class Work:
    def __init__(self, rig: Rig, random: Random) -> None:
        self.rig, self.random = rig, random
        self.server = ["--server", f"unix:{rig.socket}"]
        self.day = FIRST_DAY  # logs tell of a new day in each round
        self.last_number = 0  # of a job, a process or a deposit
        self.synced = self.now = rig.now() - 2
        self.running: list[Job] = []
        self.kinds: list[Callable[[], list[Step]]] = [
            self.import_log, self.send_log, self.import_pacct, self.sync, self.hooks, self.deposit,
            self.expire, self.agent]
        (rig.slurm / "ended").write_text(HEADER)
        (rig.folder / "acct").mkdir()

    def opening(self) -> list[Step]:
        steps = [Step(["project", "add", "granted"])]
        for name in "logged", "sent", "live", "hooked":
            steps += [Step(["project", "add", name, "--member", "*"]),
                      Step(["bank", "deposit", name, str(FUNDS), "--since", "2009"],
                           Counter({(name, "deposited"): FUNDS * HOUR}))]
        first, = self.sync()
        return [*steps, replace(first, words=first.words + ["--since", "1d"])]

    def next_round(self) -> None:
        self.day += DAY
        self.now += HOUR // 2
        self.rig.ahead += HOUR // 2
        self.rig.set_clock(self.rig.clock_error)

    def numbers(self, count: int) -> range:
        self.last_number += count
        return range(self.last_number - count + 1, self.last_number + 1)

    def amount(self) -> int:
        """Now and then more than an import commits at once."""
        return self.random.randint(1, self.random.choices([30, 2000, 40000], [4, 15, 1])[0])

    def jobs(self, project: str, count: int, first_end: int, last_end: int) -> list[Job]:
        lengths = [self.random.randint(1, 2 * HOUR) for _ in range(count)]
        return [Job(number, project, self.random.randint(first_end, last_end) - seconds, seconds,
                    self.random.randint(1, 16)) for number, seconds in zip(self.numbers(count), lengths)]

    def log_of(self, jobs: list[Job], name: str) -> list[str]:
        (self.rig.folder / name).write_text(HEADER + "".join(job.record() for job in jobs))
        return ["import", name, "--as-cluster", name]

    def import_log(self, name: str = "logged") -> list[Step]:
        jobs = self.jobs(name, self.amount(), self.day, self.day + DAY - 1)
        return [Step(self.log_of(jobs, name), usage_of(jobs, name))]

    def send_log(self) -> list[Step]:
        return [replace(step, words=step.words + self.server) for step in self.import_log("sent")]

    def pacct(self, host: str) -> tuple[bytes, Totals]:
        pids = self.numbers(self.amount())
        ends = sorted(self.random.randrange(self.day + 100, self.day + DAY - 100) for _ in pids)
        cpu = [self.random.randint(0, 60) for _ in pids]
        lines = "".join(f"tool{used % 9} {1000 + used % 4} {iso(end - 60)} 60 {used}\n"
                        for end, used in zip(ends, cpu))
        records = subprocess.check_output([HELPERS / "make-pacct"], input=lines.encode(),
                                          env=os.environ | {"FIRST_PID": str(pids[0] % 4000000 + 2)})
        return records, Counter({(host, "processes"): len(pids), (host, "cpu_seconds"): sum(cpu)})

    def import_pacct(self) -> list[Step]:
        records, adds = self.pacct("filed")
        (self.rig.folder / "pacct").write_bytes(records)
        place = self.random.choice([[], self.server])
        return [Step(["import", "pacct", "--as-cluster", "nodes", "--as-host", "filed", *place], adds)]

    def agent(self) -> list[Step]:
        records, adds = self.pacct("followed")
        file, cut = self.rig.folder / "acct/pacct", self.random.randrange(0, len(records), 64)
        is_followed = file.exists()
        with file.open("ab") as stream:
            stream.write(records[:cut])
        if is_followed and self.random.random() < 0.3:
            file.with_suffix(".1.gz").write_bytes(gzip.compress(file.read_bytes(), 1))
            file.unlink()
        with file.open("ab") as stream:
            stream.write(records[cut:])
        return [Step(["agent", "--once", "--frequency", "0", "--accounting-file", str(file), "--as-cluster",
                      "nodes", "--as-host", "followed", "--state-folder", str(self.rig.disk / "agent"),
                      "--max-send-retries", "0", *self.server], adds)]

    def sync(self, starting: int = 3) -> list[Step]:
        """Since the last time, the running jobs have ended, and others have come and gone unseen."""
        now = self.now
        ended = self.jobs("live", self.random.randint(1, 200), self.synced, now)
        ended += [replace(job, seconds=self.random.randint(self.synced, now) - job.start)
                  for job in self.running]
        self.running, self.synced = self.jobs("live", starting, now, now), now
        with (self.rig.slurm / "ended").open("a") as stream:
            stream.writelines(job.record() for job in ended)
        (self.rig.slurm / "queue").write_text("".join(job.queue_line(now) for job in self.running))
        return [Step(["sync", *self.random.choice([[], self.server])], usage_of(ended, "live"))]

    def hooks(self) -> list[Step]:
        """A job is held for and charged, and then its record corrects the charge."""
        job, = self.jobs("hooked", 1, self.now, self.now)
        held, guessed = job.cores * 10 * HOUR, job.seconds + self.random.randint(0, 9)
        which = ["--job", str(job.number), "--cluster", "hooked", "--start", iso(job.start), *self.server,
                 "--user", f"u{job.number % 7}", "--project", "hooked", "--cores", str(job.cores)]
        correction = usage_of([job], "hooked")
        correction["hooked", "spent"] -= job.cores * guessed
        return [Step(["bank", "hold", *which, "--time", "10:00:00"], Counter({("hooked", "held"): held})),
                Step(["bank", "charge", *which, "--elapsed", clock(guessed)],
                     Counter({("hooked", "held"): -held, ("hooked", "spent"): job.cores * guessed})),
                Step(self.log_of([job], "hooked") + self.server, correction)]

    def deposit(self) -> list[Step]:
        credits, key = self.random.randint(1, 1000), str(self.numbers(1)[0])
        return [Step(["bank", "deposit", "granted", str(credits), "--since", "2009", "--id", key,
                      *self.random.choice([[], self.server])],
                     Counter({("granted", "deposited"): credits * HOUR}))]

    def expire(self) -> list[Step]:
        before = self.day - self.random.randint(0, 3) * DAY
        return [Step(["expire", "--older-than", iso(before), "--archive", f"{self.rig.disk}/archives/"])]
