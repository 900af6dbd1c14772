#!/usr/bin/env python3
"""Usage: summary_check.py COREHOUR [FILTER...] -- [OPTION...]

Holds every figure of `summary --all` to what `report` tells the same caller for the window that the
summary names. It prints the sections that it has checked.
"""
import json
import math
import subprocess
import sys
from typing import Any

Row = dict[str, Any]
ADDITIVE = {"core_hours", "gpu_hours", "jobs", "cost", "percent"}

program, split = sys.argv[1], sys.argv.index("--")
filters, options = sys.argv[2:split], sys.argv[split + 1:]


def ask(*words: str) -> list[Row]:
    command = [program, "--config", "corehour.conf", *words, *filters, "--json"]
    rows: list[Row] = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return rows


def is_same(a: float | None, b: float | None) -> bool:
    return a is b if a is None or b is None else math.isclose(a, b, rel_tol=1e-9, abs_tol=2e-5)


def check_section(section: str, rows: list[Row], side: str, since: str, until: str) -> None:
    by = dimensions.get(section)
    fields = ",".join(dict.fromkeys(row["figure"] for row in rows))
    question = ["--by", by, "--fields", f"{by},{fields}"] if by else ["--fields", fields]
    if section == "department" and by == "project":
        question += ["--tree", "--depth", "1"]
    report = ask("report", "--since", since.removesuffix("T00:00:00+00:00"), "--until",
                 until.removesuffix("T00:00:00+00:00"), *question)
    groups = {row.get(by or ""): row for row in report}
    for row in rows:
        name = row["name"]
        if section == "trend":
            begins = row["since" if side == "value" else "previous_since"]
            if begins is None:
                assert row[side] is None, row
                continue
            name = begins[:len(name)]
        absent = {figure: 0 for figure in ADDITIVE | {"users"}}
        assert is_same(row[side], groups.get(name, absent).get(row["figure"])), (side, row, groups.get(name))

    rest = [row for row in figures if row["section"] == f"other_{section}s" and row["figure"] in ADDITIVE]
    if side == "value" and not rest:
        assert groups.keys() <= {row["name"] for row in rows}, section
    for row in rest if side == "value" else []:
        unnamed = groups.keys() - {each["name"] for each in rows}
        assert is_same(row["value"], sum(groups[name][row["figure"]] for name in unnamed)), row


summary = ask("summary", "--all", *options)
dimensions = {row["section"]: row["name"] for row in summary if row["figure"] == "by"}
figures = [row for row in summary if row["section"] != "about" and row["figure"] not in ("by", "note")]
total = figures[0]
sections = list(dict.fromkeys(row["section"] for row in figures))
for section in sections:
    if section.startswith("other_"):
        continue
    rows = [row for row in figures if row["section"] == section]
    check_section(section, rows, "value", total["since"], total["until"])
    if total["previous_since"]:
        check_section(section, rows, "previous", total["previous_since"], total["previous_until"])
for row in figures:
    assert total["previous_since"] or row["previous"] is None, row
    is_ratio = row["figure"].endswith(("_eff", "utilisation", "percent"))
    if row["value"] is None or row["previous"] is None or not (is_ratio or row["previous"]):
        assert row["change"] is None, row
    elif is_ratio:
        assert is_same(row["change"], row["value"] - row["previous"]), row
    else:
        assert math.isclose(row["change"] + 1, row["value"] / row["previous"], rel_tol=1e-4), row
print(*sections)
