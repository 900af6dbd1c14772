"""A year's questions, put to corehour and to DuckDB's table of the same jobs. Each answer is compared."""
import csv
from pathlib import Path
from typing import Callable, List, NamedTuple

from measuring import Run, expect, judge_ratio, remove, run
from years import YEARS, duckdb

ROUNDS, FILE_ROUNDS = 11, 3
GENERATOR = Path(__file__).resolve().parent / "make-site-log"
USER = "u0100"
WINDOW = YEARS[1]
ONLY_JOBS = r"""
ATTACH 'duck.db' AS loaded (READ_ONLY);
CREATE TABLE jobs AS SELECT * REPLACE (split_part(State, ' ', 1) AS State,
    epoch(Eligible)::BIGINT AS Eligible),
    regexp_extract(AllocTRES, 'gres/gpu:([^=]+)', 1) AS type FROM loaded.jobs WHERE JobID NOT LIKE '%.%'"""
IN_WINDOW = 'FROM jobs WHERE Start < {until} AND "End" >= {since}'.format(**WINDOW.instants())
SUMS = """count(*) FILTER ("End" < {until}),
sum(NCPUS * (least("End", {until}) - greatest(Start, {since}))) AS used""".format(**WINDOW.instants())
QUEUED = """SELECT Partition, quantile_disc(Start - Eligible, 0.5), quantile_disc(Start - Eligible, 0.9)
FROM jobs WHERE "End" >= {since} AND "End" < {until} GROUP BY ALL""".format(**WINDOW.instants())
OF_FILE = """SELECT "User", count(*), sum(NCPUS * ElapsedRaw) FROM read_csv('year.psv', delim='|')
WHERE JobID NOT LIKE '%.%' GROUP BY ALL"""

Rows = List[List[str]]


def rows(done: Run) -> Rows:
    return sorted(csv.reader(done.output.splitlines()))


def are_near(ours: Rows, theirs: Rows) -> bool:
    """Our percentiles are in hours, and within 2%."""
    return [row[0] for row in ours] == [row[0] for row in theirs] and all(
        abs(float(hours) * 3600 / int(seconds) - 1) <= 0.02
        for own, other in zip(ours, theirs) for hours, seconds in zip(own[1:], other[1:]))


class Question(NamedTuple):
    what: str
    words: str
    query: str
    limit: float
    agree: Callable[[Rows, Rows], bool] = lambda ours, theirs: ours == theirs


def summed(what: str, by: str, columns: str, limit: float, top: str = "") -> Question:
    words = f"report --by {by} -o {by},jobs,core_seconds"
    query = f"SELECT {columns}, {SUMS} {IN_WINDOW} GROUP BY ALL ORDER BY used DESC"
    if top:
        return Question(what, f"{words} --top {top}", f"{query} LIMIT {top}", limit)
    return Question(what, words, query, limit)


QUESTIONS = [
    summed("a year by project and user", "project,user", 'Account, "User"', 0.4),
    summed("a year by state", "state", "State", 0.5),
    summed("a year by GPU type", "gpu_type", "type", 0.5),
    summed("the 20 largest job names", "name", "JobName", 1.5, top="20"),
    Question("one user's jobs of a year", f"jobs -X --user {USER} -o JobID,JobName,NCPUS,State,ElapsedRaw",
             f"SELECT JobID, JobName, NCPUS, State, ElapsedRaw {IN_WINDOW}"
             f" AND \"User\" = '{USER}' ORDER BY JobID", 0.4),
    Question("time in the queue by partition",
             "report --by partition -o partition,queued_p50_hours,queued_p90_hours", QUEUED, 1, are_near),
]


def our_answer(corehour: List[str], question: Question) -> Run:
    return run(*corehour, *question.words.split(), *WINDOW.options(), "--csv", "--noheader")


def their_answer(question: Question) -> Run:
    return duckdb("-readonly", "-nullvalue", "", "jobs.db", question.query)


def keep_only_jobs() -> None:
    """Makes DuckDB's table of the job rows from duck.db, which has their steps too."""
    remove("jobs.db*")
    duckdb("jobs.db", ONLY_JOBS)


def bench_question(corehour: List[str], question: Question) -> bool:
    ours, theirs = [], []
    for _ in range(ROUNDS):
        theirs.append(their_answer(question))
        ours.append(our_answer(corehour, question))
    expect(question.what, question.agree(rows(ours[-1]), rows(theirs[-1])), True)
    return judge_ratio(f"{question.what} / DuckDB", ours, theirs, question.limit)


def bench_file(corehour: List[str]) -> bool:
    ours, theirs = [], []
    for _ in range(FILE_ROUNDS):
        theirs.append(duckdb("-c", OF_FILE))
        ours.append(run(corehour[0], "--config", "/dev/null", "report", "--file", "year.psv", "--tz", "UTC",
                        "--by", "user", "-o", "user,jobs,core_seconds", "--csv", "--noheader"))
    expect("the report of the file", rows(ours[-1]), rows(theirs[-1]))
    return judge_ratio("report --file / DuckDB's query on the file", ours, theirs, 1.5)


def bench_questions(corehour: List[str]) -> bool:
    """The year must be in the store, and in duck.db with its steps."""
    keep_only_jobs()
    return all([bench_file(corehour), *(bench_question(corehour, question) for question in QUESTIONS)])
