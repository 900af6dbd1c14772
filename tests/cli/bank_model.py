"""Usage: bank_model.py COREHOUR SEED ORDER

Makes up a year of overlapping deposits, four logs, rates, refunds and moves from the seed. The logs are
imported in the ORDERth of their 24 orders, with the rest, some undoing and some voided refunds in between.
Balances and monthly statements, also by resource, must then be those of a model that goes through the year
run by run.
"""
import csv
import itertools
import os
import random
import subprocess
import sys
from collections import Counter
from datetime import datetime, timezone
from decimal import Decimal

HOUR, DAY, NEVER = 3600, 86400, float("inf")
MONTHS = [int(datetime(2025 + month // 12, month % 12 + 1, 1, tzinfo=timezone.utc).timestamp())
          for month in range(13)]
PAYER_OF = {"a": "a", "b": "b", "below": "a"}
PAYERS = ["a", "b"]
A100, H100, MATLAB = "gres/gpu:a100", "gres/gpu:h100", "license/matlab"
HOLDINGS = [{}, {}, {A100: 1}, {A100: 1}, {A100: 1, H100: 1}, {MATLAB: 2}]
# From July on, a core with an A100 costs as much as before, but in other parts.
RATES = {MONTHS[0]: {"cpu": 1, A100: 2, H100: 3, MATLAB: Decimal("0.25")},
         MONTHS[6]: {"cpu": 2, A100: 1, H100: 3, MATLAB: Decimal("0.5")}}


def corehour(*words):
    command = [sys.argv[1], "--config", "/dev/null", "--db", os.environ["COREHOUR_DB"], "--tz", "UTC"]
    done = subprocess.run([*command, *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, (words, done.stdout, done.stderr)
    return done.stdout


def rows(*words):
    return list(csv.DictReader(corehour(*words, "--csv").splitlines()))


def date(instant):
    return datetime.fromtimestamp(instant, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")


def make_up(rng):
    def some_day():
        return MONTHS[0] + DAY * rng.randrange(1, 330)

    deposits, runs = [], []
    for payer in PAYERS:
        for since in [MONTHS[0], some_day(), some_day(), some_day()]:
            until = rng.choice([NEVER, *(since + DAY * rng.randrange(20, 200) for _ in range(3))])
            amount = rng.randrange(50, 1500)
            deposits.append({"payer": payer, "since": since, "until": until, "amount": amount})
    for job in range(1, 17):
        start = some_day() + HOUR * rng.randrange(24)
        hours = rng.choice([rng.randrange(1, 150), rng.randrange(1, 150), rng.randrange(400, 700)])
        run = {"job": job, "project": rng.choice(list(PAYER_OF)), "start": start,
               "end": start + hours * HOUR, "log": job % 4, "holds": {"cpu": 1, **rng.choice(HOLDINGS)}}
        prices = RATES[max(since for since in RATES if since <= start)]
        run["parts"] = Counter({(name, prices[name]): count * hours for name, count in run["holds"].items()})
        run["price"] = sum(price * quantity for (_, price), quantity in run["parts"].items())
        run["refund"] = rng.choice([0, 0, 0, hours, rng.randint(1, hours)])
        run["moved_to"] = rng.choice([run["project"]] * 3 + list(PAYER_OF))
        runs.append(run)
    return deposits, runs


def allot(deposits, demands):
    """Returns what is left of each deposit, and the debt. A demand is a start and an amount."""
    left, debt = [deposit["amount"] for deposit in deposits], 0
    soonest_first = sorted(range(len(deposits)), key=lambda i: deposits[i]["until"])
    beginnings = [(deposits[i]["since"], 0, rank, i) for rank, i in enumerate(soonest_first)]
    for time, is_run, _, what in sorted(beginnings + [(start, 1, 0, amount) for start, amount in demands]):
        if is_run:
            for i in soonest_first:
                if deposits[i]["since"] <= time < deposits[i]["until"]:
                    part = min(what, left[i])
                    left[i], what = left[i] - part, what - part
            debt += what
        else:
            paid = min(debt, left[what])
            left[what], debt = left[what] - paid, debt - paid
    return left, debt


def check_parts(lines, runs, refunded):
    parts = sum((run["parts"] for run in runs), Counter())
    wanted = sorted((name, price, quantity, -price * quantity) for (name, price), quantity in parts.items())
    found = [(line["resource"], *(Decimal(line[field]) for field in ("price", "quantity", "amount")))
             for line in lines if line["kind"] == "usage"]
    assert found == wanted, (found, wanted)
    others = [(line["kind"], Decimal(line["amount"])) for line in lines
              if line["kind"] not in ("usage", "deposit", "lapse")]
    assert others == ([("refund", refunded)] if refunded else []), (others, refunded)


def check_balance(payer, deposits, runs):
    runs = [run for run in runs if PAYER_OF[run["moved_to"]] == payer]
    demands = [(run["start"], run["price"] - run["refund"]) for run in runs]
    left, debt = allot(deposits, demands)
    balance = sum(rest for rest, deposit in zip(left, deposits) if deposit["until"] == NEVER) - debt
    found = rows("balance", payer)[0]
    wanted = (sum(amount for _, amount in demands), balance)
    assert (Decimal(found["spent"]), Decimal(found["balance"])) == wanted, (payer, found, wanted)
    _, *lines, closing = rows("bank", "statement", payer, "--by", "resource")
    assert Decimal(closing["balance"]) == balance, payer
    check_parts(lines, runs, sum(run["refund"] for run in runs))


def check_past_statements(payer, deposits, runs, by_resource):
    """Refunds and moves are of today, so the past knows nothing of them."""
    runs = [run for run in runs if PAYER_OF[run["project"]] == payer]
    left, _ = allot(deposits, [(run["start"], run["price"]) for run in runs])
    entries = [(run["end"], "charge", -run["price"]) for run in runs]
    entries += [(deposit["since"], "deposit", deposit["amount"]) for deposit in deposits]
    entries += [(deposit["until"], "lapse", -rest) for rest, deposit in zip(left, deposits)]
    edges = [MONTHS[0], *MONTHS[2:]]
    for since, until in zip(edges, edges[1:]):
        month = ["--since", date(since), "--until", date(until), *(["--by", "resource"] * by_resource)]
        opening, *lines, closing = rows("bank", "statement", payer, *month)
        for edge, line in ((since, opening), (until, closing)):
            wanted = sum(amount for time, _, amount in entries if time < edge)
            assert Decimal(line["balance"]) == wanted, (payer, line, wanted)
        for kinds in (["deposit"], ["lapse"], ["charge", "correction", "usage"]):
            found = sum(Decimal(line["amount"]) for line in lines if line["kind"] in kinds)
            wanted = sum(amount for time, kind, amount in entries if kind in kinds and since <= time < until)
            assert found == wanted, (payer, date(since), kinds, found, wanted)
        if by_resource:
            check_parts(lines, [run for run in runs if since <= run["end"] < until], 0)


def write_log(name, runs):
    with open(name, "w") as log:
        print("JobID|User|Account|State|Start|End|AllocTRES", file=log)
        for run in runs:
            tres = ",".join(f"{name}={count}" for name, count in run["holds"].items())
            print("{job}|ann|{project}|COMPLETED|{start}|{end}|".format(**run) + tres, file=log)


def rate_words(since):
    named = [f"--per-hour={name}={price}" for name, price in RATES[since].items() if name != "cpu"]
    return ["rate", "set", "--since", date(since), "--recharge",
            "--per-core-hour", RATES[since]["cpu"], *named]


def decisions_about(run):
    if run["refund"]:
        yield ["bank", "refund", "--job", run["job"], run["refund"]]
    if run["moved_to"] != run["project"]:
        yield ["bank", "reassign", "--job", run["job"], run["moved_to"]]


def deposit_words(deposit):
    until = [] if deposit["until"] == NEVER else ["--until", date(deposit["until"])]
    return ["bank", "deposit", deposit["payer"], deposit["amount"], "--recharge",
            "--since", date(deposit["since"]), *until]


def refund_in_bulk(*filters):
    """Returns the commands that take it back, of which there is one unless nothing was refunded."""
    ids = {row["id"] for row in rows("bank", "refund", "--yes", *filters)}
    assert len(ids) <= 1, ids
    return [["bank", "void", id] for id in ids]


def refund_last(rng, runs):
    """Makes three overlapping refunds in bulk, voids one, and notes in each run what that leaves."""
    refunds = []
    for percent in rng.sample([25, 50, 75, 100], 3):
        since, until = sorted(rng.sample(MONTHS, 2))
        amounts = {run["job"]: max(Decimal(run["price"]) * percent / 100 - run["refund"], 0)
                   for run in runs if since <= run["end"] < until}
        refunds.append((amounts, refund_in_bulk("--since", date(since), "--until", date(until),
                                                "--percent", percent, "--expect", sum(amounts.values()))))
        for run in runs:
            run["refund"] += amounts.get(run["job"], 0)
    amounts, voids = rng.choice(refunds)
    for void in voids:
        corehour(*void)
    for run in runs:
        run["refund"] -= amounts.get(run["job"], 0)


def act(rng, order, deposits, runs):
    """`waiting` has the commands that may come at any time from now on."""
    def do_some(waiting, count):
        rng.shuffle(waiting)
        for _ in range(count):
            corehour(*waiting.pop())

    funding = [deposit_words(deposit) for deposit in deposits if deposit["since"] == MONTHS[0]]
    waiting = [deposit_words(deposit) for deposit in deposits if deposit["since"] != MONTHS[0]]
    waiting += map(rate_words, RATES)
    decisions, funded_at = [], rng.randrange(len(order))
    for step, log in enumerate(order):
        own = [run for run in runs if run["log"] == log]
        write_log(f"log{log}", rng.sample(own, len(own)))
        do_some(waiting, rng.randint(0, len(waiting) // 2))
        corehour("import", f"log{log}")
        decisions += [words for run in own for words in decisions_about(run)]
        if step == funded_at:
            do_some(funding, len(funding))
        if step >= funded_at:
            do_some(decisions, rng.randint(0, len(decisions)))
        mistakes = refund_in_bulk("--project", rng.choice(list(PAYER_OF)), "--percent", rng.randint(1, 100))
        moves = [words for words in decisions if step >= funded_at and words[1] == "reassign"]
        decisions = [words for words in decisions if words not in moves]
        do_some(moves, len(moves))
        undone = order[rng.randint(0, step + 1):step + 1]
        for _ in undone:
            corehour("import", "--undo")
        do_some(waiting, rng.randint(0, len(waiting) // 2))
        do_some(mistakes, rng.randint(0, len(mistakes)))
        for again in undone:
            corehour("import", f"log{again}")
        do_some(mistakes, len(mistakes))
    do_some(waiting + decisions, len(waiting + decisions))
    refund_last(rng, runs)


def main(seed, order):
    deposits, runs = make_up(random.Random(seed))
    corehour("project", "add", "a", "--member", "ann")
    corehour("project", "add", "b", "--member", "ann")
    corehour("project", "add", "below", "--member", "ann", "--parent", "a")
    act(random.Random(seed * 24 + order), list(itertools.permutations(range(4)))[order], deposits, runs)
    # The model takes every deposit with an end to have ended.
    assert not any(datetime.now().timestamp() < deposit["until"] < NEVER for deposit in deposits)
    for payer in PAYERS:
        own = [deposit for deposit in deposits if deposit["payer"] == payer]
        check_balance(payer, own, runs)
        check_past_statements(payer, own, runs, by_resource=payer == PAYERS[order % 2])
    assert {row["status"] for row in rows("bank", "check")} == {"ok"}


main(int(sys.argv[2]), int(sys.argv[3]))
