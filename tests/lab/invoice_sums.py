#!/usr/bin/env python3
"""Usage: invoice_sums.py MONTH SACCT INVOICE

Works out a month's invoice from sacct's End|ElapsedRaw|AllocTRES, at the prices that slurm_resources.bats
sets, and compares it with the CSV of `corehour invoice`.
"""
import collections
import csv
import sys
from fractions import Fraction

CREDIT_VALUE = Fraction("0.37")
PRICES = {"cpu": "1.5", "mem": "0.25", "gres/gpu:h100": "9", "gres/gpu:a100": "4", "gres/gpu:1g.10gb": "4",
          "gres/shard": "0.5", "license/matlab": "2"}
month, sacct, invoice = sys.argv[1:]

hours = collections.Counter()
for end, elapsed, tres in csv.reader(open(sacct), delimiter="|"):
    held = dict(item.split("=") for item in tres.split(",") if item)
    for name in held.keys() & PRICES.keys() if end.startswith(month) else ():
        count = Fraction(held[name].removesuffix("M")) / (1024 if name == "mem" else 1)
        hours[name] += count * int(elapsed) / 3600
wanted = {name: quantity * Fraction(PRICES[name]) * CREDIT_VALUE for name, quantity in hours.items()}

rows = list(csv.DictReader(open(invoice)))
found = collections.defaultdict(list)
for row in rows:
    # Shards of a known type have rows of their own, at the price of their kind.
    found["gres/shard" if row["resource"].startswith("gres/shard") else row["resource"]].append(row)
assert found.keys() == wanted.keys() and "cpu" in wanted, (found, wanted)
for name, own in found.items():
    assert abs(sum(Fraction(row["quantity"]) for row in own) - hours[name]) < 1e-5, (own, hours[name])
    assert all(Fraction(row["price"]) == Fraction(PRICES[name]) * CREDIT_VALUE for row in own), own
    assert abs(sum(Fraction(row["amount"]) for row in own) - wanted[name]) < Fraction(len(own), 100), own
total = sum(Fraction(row["amount"]) for row in rows)
assert abs(total - sum(wanted.values())) <= Fraction(501, 100000), (total, sum(wanted.values()))
print(f"{month}: {len(rows)} rows come to {float(total):.2f}, "
      f"and sacct's to {float(sum(wanted.values())):.4f}")
