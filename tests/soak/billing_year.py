"""Usage: billing_year.py COREHOUR SEED

Lives through a made-up year on a false clock, in the store of COREHOUR_DB. Records come late, imports are
undone, rates are dated back, jobs are refunded and moved, mistakes are voided, names and the tree change, and
commands are killed. Months are closed as it goes. What each invoice must come to is worked out here.
"""
import csv
import io
import os
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

from rig import FAKETIME

ZONE = ZoneInfo("America/New_York")
HOUR, DAY = 3600, 86400
STARTS = [int(datetime(2025 + month // 12, month % 12 + 1, 1, tzinfo=ZONE).timestamp())
          for month in range(15)]
MONTHS = [f"{2025 + month // 12}-{month % 12 + 1:02}" for month in range(15)]
# dept is post-paid and pays for its labs. mixed is post-paid and has deposits too. pre has only deposits.
PARENTS = {"dept": None, "lab-a": "dept", "lab-b": "dept", "mixed": None, "pre": None, "sub": "pre"}
USERS = ["ann", "bob", "cy", "di"]
MILLIONTH = Fraction(1, 10**6)
rng = random.Random(int(sys.argv[2]))


@dataclass
class Job:
    number: int
    user: str
    project: str
    start: int
    end: int
    cores: int
    is_stored: bool = False
    decisions: list = field(default_factory=list)  # (time, project or None, refund or None, the refund's key)


class Site:
    """Runs the commands, and keeps just enough to say what each project has been charged up to any time."""

    def __init__(self):
        self.now = STARTS[0]
        self.names = {name: name for name in [*PARENTS, *USERS]}
        self.originals = dict(self.names)
        self.jobs, self.fees, self.voidable, self.voided = [], [], [], set()
        self.rates = [(0, Fraction(1))]
        self.last_import = []
        self.counts = Counter()
        self.configure("0.037")

    def configure(self, value):
        self.value = Fraction(value)
        Path("year.conf").write_text(
            f"[corehour]\ntz = {ZONE}\n[bank]\ncredit_value = {value}\ncurrency = C{rng.randrange(99)}\n"
            f"site_name = Centre {rng.randrange(99)}\n")

    def start(self, *words):
        clock = {"LD_PRELOAD": FAKETIME, "FAKETIME_DISABLE_SHM": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1",
                 "FAKETIME_FMT": "%s", "FAKETIME": str(self.now)}
        return subprocess.Popen([sys.argv[1], "--config", "year.conf", *map(str, words)], text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, env={**os.environ, **clock})

    def run(self, *words, allowed=(0,)):
        process = self.start(*words)
        output, messages = process.communicate()
        assert process.returncode in allowed, (words, messages)
        return output if process.returncode == 0 else None

    def rows(self, *words):
        return parse(self.run(*words, "--csv"))

    def kill_and_repeat(self, *words):
        process = self.start(*words)
        try:
            process.communicate(timeout=rng.uniform(0.002, 0.04))
        except subprocess.TimeoutExpired:
            process.kill()
            process.communicate()
        self.run(*words)

    def key(self):
        self.counts["keys"] += 1
        return f"k{self.counts['keys']}"

    def postings(self, job):
        """Yields the time, project and amount of each entry that the job should have."""
        rate = max((each for each in self.rates if each[0] <= job.start), key=lambda each: each[0])[1]
        owner, net = job.project, rate * job.cores * (job.end - job.start) / HOUR
        yield job.end, owner, net
        for time, target, refund, key in job.decisions:
            if target:
                yield time, owner, -net
                yield time, target, net
                owner = target
            elif key not in self.voided:
                yield time, owner, -min(refund, net)
                net -= min(refund, net)

    def charged_before(self, instant):
        entries = [entry for job in self.jobs if job.is_stored for entry in self.postings(job)]
        entries += [fee[:3] for fee in self.fees if fee[3] not in self.voided]
        sums = Counter()
        for time, project, amount in entries:
            sums[project] += amount if time < instant else 0
        return sums


def parse(text):
    return list(csv.DictReader(io.StringIO(text)))


def total(rows, name):
    return sum(Fraction(row[name] or 0) for row in rows)


def some_project(site):
    return site.names[rng.choice(list(PARENTS))]


def some_past_time(site):
    return rng.randrange(STARTS[0], site.now)


def some_stored_job(site):
    return rng.choice([job for job in site.jobs if job.is_stored])


def import_records(site, share=0.7):
    """Logs go on with the names that things had at first."""
    jobs = [job for job in site.jobs if not job.is_stored and job.end < site.now and rng.random() < share]
    if not jobs:
        return
    log = Path(f"log-{site.key()}")
    log.write_text("JobID|User|Account|State|Start|End|NCPUS\n" + "".join(
        f"{job.number}|{job.user}|{job.project}|COMPLETED|{job.start}|{job.end}|{job.cores}\n"
        for job in jobs))
    is_killed = rng.random() < 0.2
    (site.kill_and_repeat if is_killed else site.run)("import", log)
    site.last_import = [] if is_killed else jobs
    for job in jobs:
        job.is_stored = True


def undo(site):
    if site.last_import:
        site.run("import", "--undo")
        for job in site.last_import:
            job.is_stored = False
        site.last_import = []


def date_a_rate_back(site):
    since, thousandths = some_past_time(site), rng.randrange(500, 3000)
    site.run("rate", "set", "--per-core-hour", thousandths / 1000, "--since", since, "--recharge")
    site.rates.append((since, Fraction(thousandths, 1000)))


def refund(site):
    job, key = some_stored_job(site), site.key()
    amount = int(sum(entry[2] for entry in site.postings(job)) * Fraction(rng.random()))
    if amount > 0:
        site.run("bank", "refund", "--job", job.number, amount, "--id", key, "--note", rng.choice("xy"))
        job.decisions.append((site.now, None, amount, key))
        site.voidable.append(key)


def move_a_job(site):
    job = some_stored_job(site)
    owner = ([job.project] + [each[1] for each in job.decisions if each[1]])[-1]
    target = rng.choice([name for name in PARENTS if name != owner])
    site.run("bank", "reassign", "--job", job.number, site.names[target])
    job.decisions.append((site.now, target, None, None))


def charge_a_fee(site):
    project, time = rng.choice(list(PARENTS)), some_past_time(site)
    cents, key = rng.randrange(1, 9999), site.key()
    site.run("bank", "fee", site.names[project], cents / 100, "--date", time, "--id", key, "--note", "disk")
    site.fees.append((time, project, Fraction(cents, 100), key))
    site.voidable.append(key)


def deposit(site):
    since, key = rng.choice([site.now, some_past_time(site), site.now + 20 * DAY]), site.key()
    site.run("bank", "deposit", site.names[rng.choice(["mixed", "pre", "sub"])], rng.randrange(100, 4000),
             "--since", since, "--until", since + rng.randrange(5, 90) * DAY, "--id", key, "--recharge")
    site.voidable.append(key)


def void(site):
    """A deposit cannot be voided while a fee rests on it alone."""
    key = rng.choice(site.voidable or [None])
    if key and site.run("bank", "void", key, "--recharge", allowed=(0, 4)) is not None:
        site.voided.add(key)


def transfer(site):
    amount = rng.randrange(1, 200)
    site.run("bank", "transfer", site.names["pre"], site.names["mixed"], amount, allowed=(0, 4))


def rename(site):
    original = rng.choice(list(site.names))
    name = f"{rng.choice('amz')}{site.key()}"
    site.run("user" if original in USERS else "project", "rename", site.names[original], name)
    site.names[original], site.originals[name] = name, original


def change_the_tree(site):
    parent = site.names[rng.choice(["dept", "pre", "lab-a"])]
    site.run("project", "set", site.names["lab-b"], "--parent", parent)
    if rng.random() < 0.5:
        site.run("bank", "recharge", site.names["lab-b"], "--recharge")


def change_attributes(site):
    day = datetime.fromtimestamp(some_past_time(site), ZONE).date()
    site.run("project", "set", some_project(site), "--attr", f"grant=G{site.key()}", "--since", day,
             "--description", site.key())
    site.run("user", "set", site.names[rng.choice(USERS)], "--full-name", site.key())


def change_the_config(site):
    site.configure(rng.choice(["0.037", "1", "0.0125", "3.3333"]))


EVENTS = [import_records] * 5 + [refund, void, deposit, charge_a_fee, move_a_job] * 2 + [
    undo, date_a_rate_back, transfer, rename, change_the_tree, change_attributes, change_the_config]


def statement(site, project, month, *options):
    return site.run("bank", "statement", site.names[project], "--since", MONTHS[month], "--until",
                    MONTHS[month + 1], "--csv", *options)


def documents(site, month):
    """Returns all that must never change of a closed month."""
    shutil.rmtree("pages", ignore_errors=True)
    site.run("invoice", MONTHS[month], "--html", "pages")
    found = {path.name: path.read_text() for path in Path("pages").iterdir()}
    found["lines"] = site.run("invoice", MONTHS[month], "--csv", "--attr", "grant", "--fields",
                              "invoice,issued,project,payer,kind,quantity,price,amount,credits,due",
                              "--fields", "description")
    found["users"] = site.run("invoice", MONTHS[month], "--csv", "--by", "user")
    for number, project in enumerate(PARENTS):
        found[project] = statement(site, project, month)
        found[project, "summed"] = statement(site, project, month, "--by",
                                             ("user", "job", "day", "resource")[(month + number) % 4])
    return found


def check_sums(site, found):
    lines, users = parse(found["lines"]), parse(found["users"])
    for number in {line["invoice"] for line in lines}:
        own = [line for line in lines if line["invoice"] == number]
        slack = len(own) * MILLIONTH * site.value
        assert abs(total(own, "amount") - total(own, "credits") * site.value) <= Fraction(1, 200) + slack, own
        shares = [row for row in users if row["invoice"] == number]
        assert total(own, "amount") == total(shares, "amount"), own
        page, = (text for name, text in found.items() if ".html" in name and f"<dd>{number}<" in text)
        printed = re.search(r'>Total</th><td class="number">([-\d,.]+)<', page)[1]
        assert Fraction(printed.replace(",", "")) == total(own, "amount"), own
    for line in lines:
        exact = Fraction(line["credits"]) * site.value
        assert abs(Fraction(line["amount"]) - exact) < Fraction(101, 10000), line
        if line["quantity"]:
            product = Fraction(line["quantity"]) * Fraction(line["price"])
            assert abs(Fraction(line["amount"]) - product) < Fraction(11, 1000), line
        payer = site.originals[line["payer"]]
        assert payer != "dept" or line["due"] == line["amount"], line
        assert payer in ("dept", "mixed") or line["due"] == "0.00", line
        site.counts[line["kind"]] += 1


def check_bills(site, month, found):
    """A post-paid project is billed for just what it owes at the month's end, which the next month enters."""
    for payer in ("dept", "mixed"):
        lines = [line for line in parse(found["lines"]) if site.originals[line["payer"]] == payer]
        owed = -Fraction(parse(found[payer])[-1]["balance"])
        billed = total([row for row in parse(statement(site, payer, month + 1)) if row["kind"] == "invoiced"],
                       "amount")
        assert abs(billed - owed) <= 2 * MILLIONTH or owed <= billed <= 0, (payer, month, owed, billed)
        assert abs(total(lines, "due") - billed * site.value) <= Fraction(len(lines), 100), (payer, month)


def check_statements(closed, month):
    for project in PARENTS:
        rows = parse(closed[month][project])
        opening, closing = Fraction(rows[0]["balance"]), Fraction(rows[-1]["balance"])
        assert abs(opening + total(rows, "amount") - closing) <= len(rows) * MILLIONTH, (project, month)
        assert parse(closed[month][project, "summed"])[-1]["balance"] == rows[-1]["balance"], (project, month)
        if month > 0:
            assert parse(closed[month - 1][project])[-1]["balance"] == rows[0]["balance"], (project, month)


def close(site, closed, last, invoiced):
    """All the invoices up to a month have what was known, when it was closed, of the time up to its end."""
    fields = ["--fields", "project,kind,quantity,price,amount,due,description"]
    draft = site.rows("invoice", MONTHS[last], *fields)
    site.kill_and_repeat("bank", "close", MONTHS[last])
    assert site.rows("invoice", MONTHS[last], *fields) == draft
    for month in range(len(closed), last + 1):
        closed.append(documents(site, month))
        for line in parse(closed[month]["lines"]):
            invoiced[site.originals[line["project"]]] += Fraction(line["credits"])
        wanted = site.charged_before(STARTS[month + 1])
        for project in PARENTS:
            assert abs(invoiced[project] - wanted[project]) < 1000 * MILLIONTH, (project, month)
        check_sums(site, closed[month])
        check_bills(site, month, closed[month])
        check_statements(closed, month)
    assert "failed" not in site.run("bank", "check", "--csv")


def open_the_site(site):
    for project, parent in PARENTS.items():
        site.run("project", "add", project, "--attr", f"grant={project}", "--parent", parent or "(none)")
    site.run("bank", "postpaid", "dept")
    site.run("bank", "postpaid", "mixed", "--credit-limit", 5000)
    site.run("bank", "deposit", "pre", 9000, "--until", STARTS[3] + 9 * DAY)
    for number in range(1, 400):
        start = STARTS[0] if number < 5 else rng.randrange(STARTS[0], STARTS[12] - 9 * DAY)
        length = rng.randrange(60, HOUR if number < 5 else rng.choice([HOUR, DAY, 9 * DAY]))
        site.jobs.append(Job(number, rng.choice(USERS), rng.choice(list(PARENTS)), start, start + length,
                             rng.randint(1, 8)))
    site.now += 2 * HOUR
    import_records(site, share=1)
    site.last_import = []


def main():
    site, closed, invoiced = Site(), [], Counter()
    open_the_site(site)
    for month in range(13):
        times = sorted(rng.sample(range(STARTS[month] + DAY, STARTS[month + 1], HOUR), 20))
        closing_time = rng.choice(times[:6]) if month > 0 and rng.random() < 0.75 else None
        for site.now in times:
            rng.choice(EVENTS)(site)
            if site.now == closing_time:
                close(site, closed, month - 1, invoiced)
    site.now = STARTS[13]
    import_records(site, share=1)
    close(site, closed, 12, invoiced)
    site.now += DAY
    for event in (date_a_rate_back, rename, change_the_tree, change_attributes, change_the_config, void):
        event(site)

    for month, kept in enumerate(closed):
        for name, text in documents(site, month).items():
            assert text == kept[name], f"{name} of {MONTHS[month]} has changed:\n{kept[name]}\n{text}"
    for line in site.rows("invoice", MONTHS[13], "--fields", "project,credits"):
        invoiced[site.originals[line["project"]]] += Fraction(line["credits"])
    for project in PARENTS:
        spent, = site.rows("report", "--project", site.names[project], "--fields", "cost")
        fees = sum(fee[2] for fee in site.fees if fee[1] == project and fee[3] not in site.voided)
        assert abs(invoiced[project] - Fraction(spent["cost"]) - fees) < 1000 * MILLIONTH, project
    assert all(site.counts[kind] > 0 for kind in ("usage", "fee", "refund", "adjustment")), site.counts
    site.run("db", "check")


main()
