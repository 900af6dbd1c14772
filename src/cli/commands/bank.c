/* balance, admit, and the groups bank and rate. */
#include "cli/hook_call.h"
#include "cli/output.h"
#include "cli/plain_call.h"

#define SHOWN field_options, output_options
#define OPTIONS(...)                                                                                         \
    (const struct parameter[])                                                                               \
    {                                                                                                        \
        __VA_ARGS__,                                                                                         \
        {                                                                                                    \
            0                                                                                                \
        }                                                                                                    \
    }
#define NOTE                                                                                                 \
    {                                                                                                        \
        "note", "TEXT", "a remark for the statement"                                                         \
    }
#define ID                                                                                                   \
    {                                                                                                        \
        "id", "KEY", "makes a repeat of this request change nothing"                                         \
    }
#define RECHARGE                                                                                             \
    {                                                                                                        \
        "recharge", NULL, "go on although stored runs are charged differently"                               \
    }
#define HOOK                                                                                                 \
    {                                                                                                        \
        "hook", NULL, "for hooks: print PROJECT, a tab and any message, and exit 0 or 4 within 100 ms"       \
    }

static const struct parameter job_options[] = {
    { "user", "NAME", "whose job it is" },
    { "group", "NAME", "its Unix group, by name or number" },
    { "project", "NAME", "the project that it names" },
    { "partition", "NAME", "its partition or queue" },
    { "qos", "NAME", "its quality of service" },
    { "cores", "N", "cores in all (default 1)" },
    { "gpus", "N", "GPUs in all" },
    { "nodes", "N", "nodes (default 1)" },
    { "nodelist", "NODES", "the nodes that it asks for or has" },
    { "mem", "SIZE", "memory in all, such as 4G" },
    { "time", "H:MM:SS", "its time limit" },
    { 0 },
};

static const struct parameter run_options[] = {
    { "job", "ID", "the job: 12, 12_3 or 12+1" },
    { "cluster", "NAME", "its cluster (default: from the config)" },
    { "start", "TIME",
      "the start of one of its runs (default: the latest; refund and reassign do not guess)" },
    { 0 },
};

static const struct parameter submission_options[] = {
    { "tasks", "N", "the size of an array" },
    { "interactive", NULL, "it cannot wait: admit settles it, and bank hold never refuses it" },
    HOOK,
    { 0 },
};

const struct command balance_command = {
    "balance",  "[PROJECT]",   "Show what projects have left", "  corehour balance physics\n", { SHOWN },
    plain_call, { "project" },
};

const struct command admit_command = {
    "admit",
    NULL,
    "Say whether a job may be submitted; exit 4 if not",
    "  corehour admit --user alice --project physics --cores 16 --time 2:00:00\n",
    { job_options, run_options, submission_options, SHOWN },
    plain_call_or_hook,
};

const struct command deposit_command = {
    "bank deposit",
    "PROJECT AMOUNT",
    "Give a project credits",
    "  corehour bank deposit physics 500000 --since 2026 --until 2027 --id grant-42\n",
    { OPTIONS({ "since", "TIME", "valid from then (default: now)" },
              { "until", "TIME", "the rest lapses then (default: never)" },
              { "credit-limit", "AMOUNT", "how far it may be overdrawn" }, ID, NOTE, RECHARGE),
      SHOWN },
    plain_call,
    { "project", "amount" },
};

const struct command withdraw_command = {
    "bank withdraw",
    "PROJECT AMOUNT",
    "Take credits back",
    "  corehour bank withdraw physics 1000\n",
    { OPTIONS(ID, NOTE), SHOWN },
    plain_call,
    { "project", "amount" },
};

const struct command transfer_command = {
    "bank transfer",
    "FROM TO AMOUNT",
    "Move credits between projects",
    "  corehour bank transfer physics chem 1000\n",
    { OPTIONS(ID, NOTE), SHOWN },
    plain_call,
    { "project", "target", "amount" },
};

const struct command deposits_command = {
    "bank deposits",
    "[PROJECT]",
    "List deposits and what remains of each",
    "  corehour bank deposits physics\n",
    { SHOWN },
    plain_call,
    { "project" },
};

const struct command quote_command = {
    "bank quote",
    NULL,
    "Show what a job may cost",
    "  corehour bank quote --user alice --project physics --cores 16 --time 1:00:00\n",
    { job_options, run_options, SHOWN },
    plain_call,
};

const struct command hold_command = {
    "bank hold",
    NULL,
    "Set aside the price of a starting job's full time",
    "  corehour bank hold --job 12 --user alice --project physics --cores 16 --time 1:00:00\n",
    { run_options, job_options, submission_options + 1, SHOWN },
    plain_call_or_hook,
};

const struct command charge_command = {
    "bank charge",
    NULL,
    "Charge a job before the scheduler's record of it is read",
    "  corehour bank charge --job 12 --elapsed 0:20:34\n",
    { OPTIONS({ "elapsed", "H:MM:SS", "how long it ran" }), run_options, job_options, SHOWN },
    plain_call,
};

const struct command refund_command = {
    "bank refund",
    "[AMOUNT]",
    "Give back all or part of a job's charge",
    "  corehour bank refund --job 12 --note 'node failure'\n",
    { run_options, OPTIONS(ID, NOTE), SHOWN },
    plain_call,
    { "amount" },
};

const struct command reassign_command = {
    "bank reassign",
    "PROJECT",
    "Move a job and its charge to another project",
    "  corehour bank reassign --job 12 chem\n",
    { run_options, OPTIONS({ "project", "NAME" }, NOTE), SHOWN },
    plain_call,
    { "project" },
};

const struct command recharge_command = {
    "bank recharge",
    "[PROJECT]",
    "Charge stored runs afresh, as when they have come under a funded project",
    "  corehour bank recharge physics --since 2026 --recharge\n",
    { OPTIONS({ "since", "TIME", "only runs that started from then on" }, RECHARGE), SHOWN },
    plain_call,
    { "project" },
};

const struct command statement_command = {
    "bank statement",
    "PROJECT",
    "Show the opening balance, the entries and the closing balance",
    "  corehour bank statement physics --since 2026-03 --until 2026-04 --by user\n",
    { OPTIONS({ "since", "TIME", "from this time on" },
              { "until", "TIME", "up to but not including this time" },
              { "by", "user|job|day", "sum the charges and refunds" }),
      SHOWN },
    plain_call,
    { "project" },
};

const struct command check_command = {
    "bank check",
    NULL,
    "Prove the journal against the balances and the runs",
    "  corehour bank check\n",
    { SHOWN },
    plain_call,
};

#define RATE_SINCE { "since", "TIME", "for runs that start from then on (default: now)" }, RECHARGE

const struct command rate_set_command = {
    "rate set",
    NULL,
    "Set what resources cost",
    "  corehour rate set --partition gpu --per-gpu-hour 8\n  corehour rate set --qos high --factor 2\n",
    { OPTIONS(
          { "cluster", "NAME", "only on this cluster" }, { "partition", "NAME", "only in this partition" },
          { "qos", "NAME", "only with this quality of service" },
          { "per-core-hour", "X", "credits (at first 1)" }, { "per-gpu-hour", "X", "credits (at first 0)" },
          { "per-gib-hour", "X", "credits (at first 0)" }, { "per-node-hour", "X", "credits (at first 0)" },
          { "factor", "X", "multiplies the price (at first 1)" },
          { "combine", "HOW", "sum (at first), largest, or largest-plus-gpus" }, RATE_SINCE),
      SHOWN },
    plain_call,
};

const struct command rate_list_command = { "rate list", NULL,      "List the rates", "  corehour rate list\n",
                                           { SHOWN },   plain_call };

const struct command rate_import_command = {
    "rate import",
    "FILE...",
    "Take rates from Slurm's billing weights and usage factors",
    "  corehour rate import /etc/slurm/slurm.conf <(sacctmgr show qos -P)\n",
    { OPTIONS({ "cluster", "NAME", "for this cluster (default: its ClusterName)" }, RATE_SINCE), SHOWN },
    plain_call_with_files,
};
