"""Holds reports to a plain computation over a random site's single runs, before and after `expire`.

Usage: report_model.py COREHOUR SEED, in an empty folder and with COREHOUR_DB naming an empty store.
"""

from __future__ import annotations

import json
import math
import random
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timezone
from decimal import Decimal
from fnmatch import fnmatchcase
from fractions import Fraction
from pathlib import Path
from typing import Any, Callable, Iterator

DAY = 86400
ORIGIN = int(datetime(2024, 1, 1, tzinfo=timezone.utc).timestamp())
LENGTHS = [(7 * DAY, "7d-"), (3 * DAY, "3d-7d"), (DAY, "1d-3d"), (43200, "12h-1d"), (14400, "4h-12h"),
           (3600, "1h-4h"), (600, "10m-1h"), (60, "1m-10m"), (0, "0-1m")]
NAMES = {"align": "align_{:x}9f86d0", "nf-QC": "nf-QC_(s{})", "snakejob.step2": "snakejob.step2.{}.sh"}
PERCENTILES = {f"queued_p{percent}_hours": percent for percent in (50, 90, 99)}
FIELDS = ["jobs", "core_seconds", "queued_hours", "avg_queued_hours", *PERCENTILES]


@dataclass
class Run:
    job: str
    project: str
    name: str
    workflow: str
    reservation: str | None
    submit: int
    eligible: int | None
    start: int | None
    end: int
    cores: int
    nodes: list[str]
    gpus: dict[str, int]

    @property
    def length(self) -> int:
        return 0 if self.start is None else self.end - self.start


@dataclass
class Group:
    jobs: set[int] = field(default_factory=set)
    core_seconds: Fraction = Fraction(0)
    parts: int = 0  # each may be rounded by a millisecond at each of three divisions


def stamp(instant: int) -> str:
    return datetime.fromtimestamp(instant, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")


def instant_of(day: str) -> int:
    return int(datetime.fromisoformat(day).replace(tzinfo=timezone.utc).timestamp())


def make_run(rng: random.Random, job: str, submit: int) -> Run:
    workflow = rng.choice(list(NAMES))
    eligible = submit + rng.choice([0, rng.randrange(DAY)])
    start = eligible + rng.randrange(1 << rng.randrange(19))
    length = rng.choice([rng.choice(LENGTHS)[0], rng.randrange(1 << rng.randrange(23))])
    run = Run(job=job, project=rng.choice(["top", "mid", "leaf", "other"]),
              name=NAMES[workflow].format(rng.randrange(999)), workflow=workflow,
              reservation=rng.choice([None, None, "course", "maint"]), submit=submit,
              eligible=eligible if rng.randrange(10) else None, start=start, end=start + length,
              cores=rng.randrange(1, 50),
              nodes=rng.sample([f"n{i}" for i in range(9)], rng.choice([1, 1, 2, 7])),
              gpus=rng.choice([{}, {}, {"a100": 1}, {"h100": 4}, {"a100": 2, "h100": 1}]))
    if rng.randrange(15) == 0:
        run.start, run.nodes, run.gpus = None, [], {}
    return run


def make_runs(rng: random.Random) -> Iterator[Run]:
    for job in range(1, 250):
        run = make_run(rng, str(job), ORIGIN + rng.randrange(700 * DAY))
        if job % 20 == 0:
            yield from (make_run(rng, f"{job}_{task}", run.submit) for task in range(10))
            continue
        yield run
        if job % 9 == 0:
            yield make_run(rng, run.job, run.end + 1)


def lines_of(run: Run) -> Iterator[str]:
    held = f"cpu={run.cores},node={len(run.nodes) or 1},gres/gpu={sum(run.gpus.values())}"
    held += "".join(f",gres/gpu:{kind}={count}" for kind, count in run.gpus.items())
    times = [stamp(run.submit), stamp(run.eligible) if run.eligible else "Unknown",
             stamp(run.start) if run.start else "None", stamp(run.end)]
    for job in [run.job, run.job + ".batch"] if run.start else [run.job]:
        yield "|".join([job, "c", "ann", run.project, "COMPLETED" if run.start else "CANCELLED", *times, held,
                        ",".join(run.nodes) or "None assigned", run.reservation or "", run.name])


def ancestors(project: str) -> list[str]:
    return {"leaf": ["leaf", "mid", "top"], "mid": ["mid", "top"]}.get(project, [project])


def fiscal_years(since: int, until: int) -> list[tuple[str, int, int]]:
    return [(f"FY{year}", max(since, instant_of(f"{year - 1}-07-01")),
             min(until, instant_of(f"{year}-07-01")))
            for year in range(2024, 2028)]


def parts_of(run: Run, since: int, until: int) -> Iterator[tuple[dict[str, Any], Fraction, bool]]:
    """Yields the labels and the core time of each smallest part of a run, and whether the run ended in it."""
    length = None if run.start is None else next(label for least, label in LENGTHS if run.length >= least)
    gpus = sum(run.gpus.values())
    types: dict[Any, Fraction] = {kind: Fraction(count, gpus) for kind, count in run.gpus.items()}
    nodes: list[Any] = run.nodes or [None]
    for year, first, beyond in fiscal_years(since, until):
        seconds = max(min(run.end, beyond) - max(run.end - run.length, first), 0)
        has_ended = first <= run.end < beyond
        for node in nodes if seconds or has_ended else []:
            for kind, share in (types or {None: Fraction(1)}).items():
                labels = {"node": node, "gpu_type": kind, "fiscal_year": year, "length": length,
                          "gpus": str(gpus), "workflow": run.workflow, "reservation": run.reservation,
                          "project": run.project}
                yield labels, share * run.cores * seconds / len(nodes), has_ended


FILTERS: list[tuple[list[str], Callable[[Run, dict[str, Any]], bool]]] = [
    ([], lambda run, labels: True),
    (["--node", "N[2-4]"], lambda run, labels: labels["node"] in ("n2", "n3", "n4")),
    (["--reservation", "c*,(none)"], lambda run, labels: run.reservation != "maint"),
    (["--gpus", "1-3"], lambda run, labels: 1 <= sum(run.gpus.values()) <= 3),
    (["--length", "0-1m,1h-1d"],
     lambda run, labels: labels["length"] in ("0-1m", "1h-4h", "4h-12h", "12h-1d")),
    (["--workflow", "align,nf-*"], lambda run, labels: run.workflow != "snakejob.step2"),
    (["--name", "*_?s1*"], lambda run, labels: fnmatchcase(run.name, "*_?s1*")),
    (["--gpu-type", "a100"], lambda run, labels: labels["gpu_type"] == "a100"),
    (["--fiscal-year", "2025"], lambda run, labels: labels["fiscal_year"] == "FY2025"),
]
GROUPINGS = [["node"], ["reservation"], ["gpus"], ["length"], ["workflow"], ["fiscal_year"], ["project"],
             ["node", "gpu_type"], ["gpu_type", "length", "fiscal_year"]]


def corehour(*words: str) -> str:
    done = subprocess.run([sys.argv[1], "--config", "model.conf", *words], capture_output=True, text=True)
    assert done.returncode == 0, (words, done.stderr)
    return done.stdout


def report(by: list[str], options: list[str]) -> dict[tuple[Any, ...], dict[str, Any]]:
    grouping = ["--by", ",".join(by)] if by else []
    rows = json.loads(corehour("report", "--json", "--fields", ",".join(by + FIELDS), *grouping, *options),
                      parse_float=Decimal)
    return {tuple(row[name] for name in by): row for row in rows}


def check_row(row: dict[str, Any], group: Group, runs: list[Run]) -> None:
    ended = [runs[index] for index in group.jobs]
    hours = sorted((run.start - run.eligible) / 3600 for run in ended if run.start and run.eligible)
    assert row["jobs"] == len(ended), len(ended)
    assert abs(Fraction(row["core_seconds"]) - group.core_seconds) <= Fraction(3 * group.parts, 1000), group
    if not hours:
        assert all(row[name] is None for name in FIELDS[2:])
        return
    assert math.isclose(row["queued_hours"], sum(hours), abs_tol=1e-6), sum(hours)
    assert math.isclose(row["avg_queued_hours"], sum(hours) / len(hours), abs_tol=1e-6), hours
    for name, percent in PERCENTILES.items():
        exact = hours[math.ceil(Fraction(len(hours) * percent, 100)) - 1]
        assert abs(float(row[name]) - exact) <= exact * 0.02 + 1e-6, (name, exact)


def check_report(rng: random.Random, runs: list[Run], by: list[str], filter_index: int) -> None:
    filters, passes = FILTERS[filter_index]
    since, until = ORIGIN + rng.randrange(300 * DAY), ORIGIN + 400 * DAY + rng.randrange(400 * DAY)
    options = ["--since", stamp(since), "--until", stamp(until), *filters]
    is_tree = by == ["project"]
    groups: dict[tuple[Any, ...], Group] = defaultdict(Group)
    for index, run in enumerate(runs):
        for labels, core_seconds, has_ended in parts_of(run, since, until):
            keys = [tuple(labels[name] for name in by)]
            if is_tree:
                keys = [(name,) for name in ancestors(run.project)]
            for key in [(), *keys] if passes(run, labels) else []:
                groups[key].jobs.update([index] if has_ended else [])
                groups[key].core_seconds += core_seconds
                groups[key].parts += 1
    rows, total = report(by, options + (["--tree"] if is_tree else [])), report([], options)
    assert {*rows, ()} == {*groups, ()}, (by, options, rows.keys(), groups.keys())
    for key, row in {**rows, **total}.items():
        try:
            check_row(row, groups[key], runs)
        except AssertionError as error:
            raise AssertionError(by, options, row) from error
    # A filter that divides runs rounds each row's share, and the ungrouped report rounds only once.
    if not is_tree and filters[:1] not in (["--gpu-type"], ["--node"]):
        in_rows = sum(row["core_seconds"] for row in rows.values())
        assert in_rows == total[()]["core_seconds"], (by, options)


def main() -> None:
    rng = random.Random(int(sys.argv[2]))
    runs = list(make_runs(rng))
    header = ("JobID|Cluster|User|Account|State|Submit|Eligible|Start|End|AllocTRES|NodeList|Reservation|"
              "JobName")
    lines = (line for run in runs for line in lines_of(run))
    Path("model.psv").write_text("\n".join([header, *lines, ""]))
    Path("model.conf").write_text("[corehour]\ntz = UTC\nfiscal_year_start = July\n")
    corehour("project", "add", "top")
    corehour("project", "add", "mid", "--parent", "top")
    corehour("project", "add", "leaf", "--parent", "mid")
    corehour("import", "model.psv")
    for has_expired in (False, True):
        if has_expired:
            corehour("expire", "--older-than", "2026-12", "--archive", "model.zst")
            assert json.loads(corehour("jobs", "--json")) == []
        for by, filter_index in zip(GROUPINGS, rng.sample(range(len(FILTERS)), len(FILTERS))):
            check_report(rng, runs, by, filter_index)


if __name__ == "__main__":
    main()
