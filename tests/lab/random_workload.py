#!/usr/bin/env python3
"""A seeded workload for the Slurm lab, and an independent sum of what sacct says of it.

    random_workload.py scripts SEED FOLDER    writes job scripts, and prints "user script options" for each
    random_workload.py sums                   reads sacct's rows, and prints user,jobs,core_seconds,cpu_ms
"""
import collections
import pathlib
import random
import sys

USERS = ["alice", "bob", "carol", "dave"]
KINDS = ["plain", "plain", "array", "requeued", "resized", "failing"]
BURN = "perl -e '$held = \"x\" x ({mib} << 20); 1 while (times)[0] < {cpu}; sleep 1'"


def steps(chance, count):
    return ["srun --nodes=1 --ntasks=1 "
            + BURN.format(mib=chance.randint(5, 30), cpu=chance.randint(5, 20) / 100)
            for _ in range(count)]


def write_scripts(seed, folder):
    chance = random.Random(seed)
    kinds = KINDS * 2
    chance.shuffle(kinds)
    for number, kind in enumerate(kinds):
        lines = ["#!/bin/sh"] + steps(chance, chance.randint(2, 3))
        options = [f"--cpus-per-task={chance.randint(1, 2)}", f"--mem={chance.choice([200, 300])}"]
        if kind == "array":
            options.append(f"--array=1-{chance.randint(2, 4)}")
        elif kind == "requeued":
            lines.append('[ -n "$SLURM_RESTART_COUNT" ] || { scontrol requeue $SLURM_JOB_ID; sleep 60; }')
        elif kind == "resized":
            options.append("--nodes=2")
            lines += ["scontrol update JobId=$SLURM_JOB_ID NumNodes=1",
                      ". ./slurm_job_${SLURM_JOB_ID}_resize.sh"]
        lines += steps(chance, chance.randint(1, 2))
        if kind == "failing":
            lines.append("exit 3")
        script = pathlib.Path(folder) / f"{kind}-{number}.sh"
        script.write_text("\n".join(lines) + "\n")
        print(chance.choice(USERS), script, *options)


def milliseconds(text):
    seconds = 0.0
    for part in text.split(":"):
        seconds = seconds * 60 + float(part)
    return round(seconds * 1000)


def print_sums():
    """The rows are JobIDRaw|User|State|Start|End|AllocCPUS|TotalCPU, a job's in the order of their ends."""
    sums = collections.defaultdict(lambda: [0, 0, 0])
    resized_at = {}
    rows = [line.rstrip("\n").split("|") for line in sys.stdin]
    for job, user, state, start, end, cores, cpu in sorted(rows, key=lambda row: int(row[4])):
        start = resized_at.pop(job, int(start))
        if state == "RESIZING":
            resized_at[job] = int(end)
        sums[user][0] += state != "RESIZING"
        sums[user][1] += (int(end) - start) * int(cores)
        sums[user][2] += milliseconds(cpu)
    for user in sorted(sums):
        print(user, *sums[user], sep=",")


if sys.argv[1] == "scripts":
    write_scripts(int(sys.argv[2]), sys.argv[3])
else:
    print_sums()
