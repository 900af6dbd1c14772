"""A generated year in a store and in DuckDB, and the same questions put to both."""
import csv
import os
import shutil
import sys
from datetime import datetime
from typing import Dict, List, NamedTuple, Tuple

from measuring import Run, expect, remove, run

IMPORT = ["import", "--tz", "UTC", "--csv", "--noheader", "year.psv"]
LOAD = """
CREATE TABLE jobs AS SELECT * REPLACE (epoch(Start)::BIGINT AS Start, epoch("End")::BIGINT AS "End")
FROM read_csv('year.psv', delim='|')"""
# The same rule as ours: a run counts for the part of it that is inside the window.
REPORT = """
SELECT {columns}, count(*) FILTER ("End" < {until}),
       sum(AllocCPUS * (least("End", {until}) - greatest(Start, {since}))) AS used
FROM jobs WHERE Start < {until} AND "End" >= {since} GROUP BY ALL ORDER BY used DESC"""
COLUMNS = {"project,user": 'Account, "User"', "name": "JobName", "size": "AllocCPUS", "state": "State"}


class Window(NamedTuple):
    since: str
    until: str
    zone: str = "+00:00"

    def options(self) -> List[str]:
        return ["--since", self.since, "--until", self.until, "--tz", self.zone]

    def instants(self) -> Dict[str, int]:
        return {name: int(datetime.fromisoformat(time + self.zone).timestamp())
                for name, time in (("since", self.since), ("until", self.until))}

    def __str__(self) -> str:
        return f"from {self.since}{self.zone}"


# Noon is the worst case: as far as can be from the days for which sums are kept.
YEARS = [Window("2025-01-01T00:00", "2026-01-01T00:00"), Window("2025-01-01T01:00", "2026-01-01T01:00"),
         Window("2025-01-01T00:00", "2026-01-01T00:00", "+01:00"),
         Window("2025-01-16T12:00", "2026-01-16T12:00")]


def duckdb(*arguments: str) -> Run:
    program = shutil.which(os.environ.get("DUCKDB", "duckdb"))
    if not program:
        sys.exit("install the DuckDB CLI (conda-forge's duckdb-cli), or name it in DUCKDB")
    return run(program, "-csv", "-noheader", *arguments)


def load_duckdb() -> Run:
    remove("duck.db*")
    return duckdb("duck.db", LOAD)


def ask_duckdb(query: str) -> Run:
    return duckdb("-readonly", "duck.db", query)


def their_report(by: str, window: Window) -> Run:
    return ask_duckdb(REPORT.format(columns=COLUMNS[by], **window.instants()))


def our_report(corehour: List[str], by: str, *options: str) -> Run:
    fields = f"{by},jobs,core_seconds"
    return run(*corehour, "report", "--by", by, *options, "--csv", "--noheader", "--fields", fields)


def sums(report: Run) -> Dict[Tuple[str, ...], List[str]]:
    return {tuple(row[:-2]): row[-2:] for row in csv.reader(report.output.splitlines())}


def expect_report(by: str, ours: List[Run], theirs: Run) -> None:
    """DuckDB is spared the labels: the log's sizes are powers of two, and one state says who cancelled."""
    def label(text: str) -> str:
        if by == "size" and int(text) > 2:
            return f"{int(text) // 2 + 1}-{text}"
        return text.split()[0]

    wanted = {tuple(map(label, key)): figures for key, figures in sums(theirs).items()}
    for each in ours:
        expect(f"the report by {by}", sums(each), wanted)


def import_year(corehour: List[str], new: int, unchanged: int) -> Run:
    done = run(*corehour, *IMPORT)
    expect("the import's counts", done.output.strip().split(",")[:4], [str(new), "0", str(unchanged), "0"])
    return done


def expect_total(corehour: List[str], jobs: int, core_seconds: str) -> None:
    total = run(*corehour, "report", "--csv", "--noheader", "--fields", "jobs,core_seconds").output
    expect("the total", total.strip(), f"{jobs},{core_seconds}")
