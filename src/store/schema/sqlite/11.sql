-- From format 10 to 11. src/store/format_11.c then converts the rows of a store that was not new.
-- ../postgresql/11.sql does the same for the other engine.

-- The times for which a log that cannot be forged has given all of a cluster's runs.
CREATE TABLE vouched_times (
    load    INTEGER NOT NULL,
    cluster TEXT NOT NULL,
    since   INTEGER NOT NULL,
    until   INTEGER NOT NULL, -- included
    PRIMARY KEY (load, cluster)
);

-- The present and former names of each cluster. Other tables hold only its present name, except the journal,
-- which never changes.
CREATE TABLE cluster_names (
    name      TEXT PRIMARY KEY,
    cluster   TEXT NOT NULL,
    scheduler INTEGER -- that of its first records
) WITHOUT ROWID;

-- A price has too many digits for one integer. These hold the rest, in millionths of its millionths.
ALTER TABLE rates ADD COLUMN core_rest INTEGER NOT NULL DEFAULT 0;
ALTER TABLE rates ADD COLUMN gpu_rest INTEGER NOT NULL DEFAULT 0;
ALTER TABLE rates ADD COLUMN gib_rest INTEGER NOT NULL DEFAULT 0;
ALTER TABLE rates ADD COLUMN node_rest INTEGER NOT NULL DEFAULT 0;
ALTER TABLE rates ADD COLUMN factor_rest INTEGER NOT NULL DEFAULT 0;

-- struct rate describes these. Format 10's `rate import` stated all of a partition's parts but the factor.
ALTER TABLE rates ADD COLUMN named TEXT;
ALTER TABLE rates ADD COLUMN is_complete INTEGER NOT NULL DEFAULT 0;
UPDATE rates SET is_complete = 1
WHERE partition IS NOT NULL AND qos IS NULL AND factor IS NULL AND combining IS NOT NULL
    AND per_core IS NOT NULL AND per_gpu IS NOT NULL AND per_gib IS NOT NULL AND per_node IS NOT NULL;

-- struct charge describes these.
ALTER TABLE charges ADD COLUMN started INTEGER NOT NULL DEFAULT 0;
ALTER TABLE charges ADD COLUMN ended INTEGER NOT NULL DEFAULT 0;
ALTER TABLE charges ADD COLUMN last_decision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE charges ADD COLUMN is_refused INTEGER NOT NULL DEFAULT 0;

-- struct pending_charge describes these.
ALTER TABLE claims ADD COLUMN started INTEGER NOT NULL DEFAULT 0;
ALTER TABLE claims ADD COLUMN ended INTEGER NOT NULL DEFAULT 0;
ALTER TABLE claims ADD COLUMN last_decision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE claims ADD COLUMN is_refused INTEGER NOT NULL DEFAULT 0;
ALTER TABLE claims ADD COLUMN undone_state INTEGER NOT NULL DEFAULT 0;
ALTER TABLE claims ADD COLUMN gpu_types TEXT;
ALTER TABLE claims ADD COLUMN resources TEXT;
ALTER TABLE claims ADD COLUMN billing INTEGER;

-- What an entry's amount is made of; see model/charge_parts.h.
ALTER TABLE journal ADD COLUMN parts BLOB;

-- Provisional charges, refunds and moves. A run's entries in the journal follow from its price and these.
CREATE TABLE decisions (
    id       INTEGER PRIMARY KEY,
    previous INTEGER NOT NULL, -- the decision before it on the same run; 0 if there is none
    kind     INTEGER NOT NULL, -- enum entry_kind
    time     INTEGER NOT NULL,
    amount   INTEGER NOT NULL,
    project  TEXT,             -- this and the next say whom a move took the run from
    payer    TEXT,
    who      TEXT,
    note     TEXT,
    parts    BLOB              -- of a provisional charge
);

-- Which deposit pays is worked out from the next three tables, so the order of imports cannot matter.

-- Charges less refunds, summed for each period between the starts and ends of a payer's deposits.
CREATE TABLE demands (
    payer  TEXT,
    since  INTEGER, -- when the period begins
    amount INTEGER NOT NULL,
    PRIMARY KEY (payer, since)
) WITHOUT ROWID;

-- What was withdrawn or transferred out of each deposit.
CREATE TABLE withdrawals (
    payer   TEXT,
    time    INTEGER,
    deposit INTEGER,
    amount  INTEGER NOT NULL,
    PRIMARY KEY (payer, time, deposit)
) WITHOUT ROWID;

-- What refunds and moves at `time` added to the charges of runs that began at `started`.
CREATE TABLE adjustments (
    payer   TEXT,
    time    INTEGER,
    started INTEGER,
    amount  INTEGER NOT NULL,
    PRIMARY KEY (payer, time, started)
) WITHOUT ROWID;

-- The times for which a node lacks the records of its processes. Those of one node never overlap.
CREATE TABLE accounting_gaps (
    cluster TEXT NOT NULL,
    host    TEXT NOT NULL,
    since   INTEGER NOT NULL,
    until   INTEGER NOT NULL,
    cause   INTEGER NOT NULL, -- enum gap_cause
    PRIMARY KEY (cluster, host, since)
) WITHOUT ROWID;

-- How the last passes of `sync` and `share apply` went.
CREATE TABLE passes (
    cluster   TEXT NOT NULL,
    task      TEXT NOT NULL, -- sync or share apply
    account   TEXT NOT NULL, -- this and the next say who made the last pass, and where
    host      TEXT NOT NULL,
    every     INTEGER,       -- seconds between passes; NULL for a single one
    succeeded INTEGER,
    failed    INTEGER,
    error     TEXT,          -- of the last pass that failed
    PRIMARY KEY (cluster, task)
) WITHOUT ROWID;

-- Why the bank refuses each waiting job. Each pass of `sync` replaces its cluster's rows.
CREATE TABLE hold_reasons (
    cluster TEXT NOT NULL,
    job     INTEGER NOT NULL,
    task    INTEGER NOT NULL, -- the first of a range; -1 if there is none
    id      TEXT NOT NULL,    -- as reports write it
    submit  INTEGER NOT NULL,
    owner   TEXT,
    is_held INTEGER NOT NULL, -- 1 if corehour holds it, or is about to
    reason  TEXT NOT NULL,
    waits_its_turn INTEGER NOT NULL DEFAULT 0, -- 1 if only a limit on what runs at once refuses it
    PRIMARY KEY (cluster, job, task)
) WITHOUT ROWID;

-- struct priority_override describes these.
ALTER TABLE places ADD COLUMN planned INTEGER;
ALTER TABLE places ADD COLUMN missing_since INTEGER;

-- The waiting jobs whose priority somebody else has set, as `share apply` saw them last.
CREATE TABLE manual_priorities (
    cluster TEXT NOT NULL,
    job     INTEGER NOT NULL,
    task    INTEGER NOT NULL, -- -1 for a plain job, and for tasks that have one value together
    value   INTEGER NOT NULL,
    PRIMARY KEY (cluster, job, task)
) WITHOUT ROWID;

-- The tasks of an array that somebody else had held before `sync` held the rest, such as 3,5-9:2.
ALTER TABLE held_jobs ADD COLUMN spared TEXT;

-- The size of each cluster and partition over time. A stated row has only the figures that were stated then.
ALTER TABLE capacities RENAME TO old_capacities;
CREATE TABLE capacities (
    cluster     TEXT NOT NULL,
    since       INTEGER NOT NULL,
    is_stated   INTEGER NOT NULL, -- by an administrator; else the scheduler gave it
    cores       INTEGER,          -- struct capacity describes this and the next five
    nodes       INTEGER,
    gpus        INTEGER,
    "partition" TEXT NOT NULL,    -- empty for the whole cluster
    node_cores  INTEGER,
    resources   TEXT,
    ends_stated INTEGER NOT NULL, -- 1 if what was stated before this row no longer holds
    PRIMARY KEY (cluster, "partition", is_stated, since)
) WITHOUT ROWID;
INSERT INTO capacities (cluster, "partition", is_stated, since, cores, nodes, gpus, ends_stated)
    SELECT cluster, '', is_stated, since, cores, nodes, gpus, is_stated FROM old_capacities;
DROP TABLE old_capacities;

-- Each deposit, fee and refund, and each time that a project was made post-paid. `bank void` takes their ids.
CREATE TABLE actions (
    id      INTEGER PRIMARY KEY,
    kind    INTEGER NOT NULL, -- enum action_kind
    key     TEXT,             -- its --id
    time    INTEGER NOT NULL, -- struct action describes this and the rest
    project TEXT,
    payer   TEXT,
    amount  INTEGER NOT NULL,
    note    TEXT,
    is_void INTEGER NOT NULL
);
CREATE INDEX actions_with_keys ON actions (key) WHERE key IS NOT NULL;
CREATE INDEX actions_by_payer ON actions (payer, time) WHERE payer IS NOT NULL;
ALTER TABLE journal ADD COLUMN action INTEGER;
ALTER TABLE decisions ADD COLUMN action INTEGER;

-- When an entry would have taken effect, had that month not been closed; else NULL.
ALTER TABLE journal ADD COLUMN for_time INTEGER;

-- Entries that are dated ahead, such as the instalments of a recurring deposit. `first_entries` need not have them.
CREATE INDEX journal_ahead ON journal (time) WHERE time > made_at + 86400;

-- struct account describes these. Each of format 10's deposits becomes an action.
ALTER TABLE accounts ADD COLUMN form INTEGER NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN entered INTEGER NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN action INTEGER NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN series INTEGER NOT NULL DEFAULT 0;
UPDATE accounts SET entered = since WHERE kind = 3;
UPDATE accounts SET action = id WHERE kind = 3 AND id NOT IN (SELECT target FROM journal WHERE kind = 2);
INSERT INTO actions (id, kind, time, project, amount, is_void)
    SELECT id, 0, since, project, amount, 0 FROM accounts WHERE action > 0;

-- Each month that is closed or is being closed. struct closing describes the columns.
CREATE TABLE closings (
    month        TEXT PRIMARY KEY, -- as 2026-11
    since        INTEGER NOT NULL,
    until        INTEGER NOT NULL,
    is_final     INTEGER NOT NULL,
    made_on      TEXT NOT NULL,
    tree         TEXT NOT NULL,
    last_rename  INTEGER NOT NULL,
    credit_value INTEGER NOT NULL,
    currency     TEXT NOT NULL,
    site_name    TEXT,
    site_address TEXT,
    remark       TEXT
) WITHOUT ROWID;

-- The projects as they were at each `bank close`. Only `project` follows a rename.
CREATE TABLE closed_trees (
    tree    TEXT NOT NULL, -- the last month that it closed
    project TEXT NOT NULL,
    name    TEXT NOT NULL,
    parent  TEXT,          -- the `name` of another row
    PRIMARY KEY (tree, project)
) WITHOUT ROWID;
CREATE INDEX closed_trees_by_parent ON closed_trees (tree, parent);

-- The credits that lapsed in closed months. Those of open months are worked out, since late records move them.
CREATE TABLE closed_lapses (
    payer         TEXT NOT NULL,
    time          INTEGER NOT NULL,
    is_correction INTEGER NOT NULL,
    amount        INTEGER NOT NULL,
    PRIMARY KEY (payer, time, is_correction)
) WITHOUT ROWID;

-- Each payer's funds at the end of each closed month in which they changed; see struct closed_balance.
CREATE TABLE closed_balances (
    payer      TEXT NOT NULL,
    month      TEXT NOT NULL,
    balance    INTEGER NOT NULL,
    due        INTEGER NOT NULL,
    is_entered INTEGER NOT NULL,
    PRIMARY KEY (payer, month)
) WITHOUT ROWID;
CREATE INDEX closed_balances_to_enter ON closed_balances (month, payer) WHERE is_entered = 0;

-- The invoices of closed months; see model/invoice.h. Only `project` follows a rename.
CREATE TABLE invoices (
    id          INTEGER PRIMARY KEY,
    month       TEXT NOT NULL,
    project     TEXT NOT NULL,
    number      TEXT NOT NULL,
    name        TEXT NOT NULL,
    description TEXT,
    payer_name  TEXT NOT NULL,
    is_postpaid INTEGER NOT NULL,
    opening     INTEGER NOT NULL,
    invoiced    INTEGER NOT NULL,
    deposited   INTEGER NOT NULL,
    charged     INTEGER NOT NULL,
    lapsed      INTEGER NOT NULL,
    closing     INTEGER NOT NULL
);
CREATE INDEX invoices_by_month ON invoices (month, project);
CREATE INDEX invoices_by_project ON invoices (project);

CREATE TABLE invoice_lines (
    invoice    INTEGER NOT NULL,
    place      INTEGER NOT NULL,
    section    INTEGER NOT NULL,
    kind       INTEGER NOT NULL, -- enum line_kind
    part       BLOB NOT NULL,    -- one part of a charge, packed
    payer_name TEXT NOT NULL,
    note       TEXT,
    first_day  INTEGER NOT NULL, -- these two count days of the site's calendar
    last_day   INTEGER NOT NULL,
    cents      INTEGER NOT NULL,
    due_cents  INTEGER NOT NULL,
    PRIMARY KEY (invoice, place)
) WITHOUT ROWID;

CREATE TABLE invoice_users (
    invoice   INTEGER NOT NULL,
    place     INTEGER NOT NULL,
    "user"    TEXT,
    full_name TEXT,
    amount    INTEGER NOT NULL,
    cents     INTEGER NOT NULL,
    PRIMARY KEY (invoice, place)
) WITHOUT ROWID;

CREATE TABLE invoice_attributes (
    invoice INTEGER NOT NULL,
    section INTEGER NOT NULL,
    name    TEXT NOT NULL,
    value   TEXT NOT NULL,
    PRIMARY KEY (invoice, section, name)
) WITHOUT ROWID;

-- The names and addresses that have been set for users.
CREATE TABLE people (
    "user"    TEXT NOT NULL PRIMARY KEY,
    full_name TEXT,
    email     TEXT
) WITHOUT ROWID;

-- The values of users' and projects' attributes over time. struct attribute describes them.
CREATE TABLE user_attributes (
    "user" TEXT NOT NULL,
    name   TEXT NOT NULL,
    since  INTEGER NOT NULL,
    value  TEXT,
    PRIMARY KEY ("user", name, since)
) WITHOUT ROWID;

CREATE TABLE project_attributes (
    project TEXT NOT NULL,
    name    TEXT NOT NULL,
    since   INTEGER NOT NULL,
    value   TEXT,
    PRIMARY KEY (project, name, since)
) WITHOUT ROWID;

-- Each rename of a user or project, and each erased name. struct rename describes the columns.
CREATE TABLE renames (
    id         INTEGER PRIMARY KEY,
    kind       INTEGER NOT NULL, -- enum name_kind
    old_name   TEXT NOT NULL,
    new_name   TEXT NOT NULL,
    leads_to   TEXT NOT NULL,
    made_at    INTEGER NOT NULL,
    freed_at   INTEGER NOT NULL,
    last_entry INTEGER NOT NULL,
    hash       TEXT,             -- of an erased old name, by which its records are known
    salt       TEXT              -- the same for all hashes
);

-- The archives, backups and copies that were made of this store. struct copy describes the columns.
CREATE TABLE copies (
    id          INTEGER PRIMARY KEY,
    kind        INTEGER NOT NULL, -- enum copy_kind
    made_at     INTEGER NOT NULL,
    host        TEXT NOT NULL,
    location    TEXT NOT NULL,
    since       INTEGER NOT NULL,
    until       INTEGER NOT NULL,
    last_rename INTEGER NOT NULL
);

-- 0 for a member whom only a manager has named, which does not show them the member's address.
ALTER TABLE members ADD COLUMN is_confirmed INTEGER NOT NULL DEFAULT 1;

-- It takes the place of `profiles`, which store/profiles.c moves here and drops.
CREATE TABLE profile_blocks (
    block    INTEGER PRIMARY KEY, -- its first profile's id, over 128
    profiles BLOB NOT NULL        -- for each, its length and then a packed run with only the profile's fields
);

-- A row for each time that stored profiles were changed, as by a rename. It tells a cache that it is stale.
CREATE TABLE profile_revisions (
    made_at INTEGER NOT NULL
);

-- Which profiles have runs in each block of 64 ids; see store/run_places.h.
CREATE TABLE run_places (
    place       INTEGER PRIMARY KEY, -- 22 bits for a stretch of 1,024 blocks, 32 for the profile and 10 for the block
    its_profile INTEGER NOT NULL
);
INSERT INTO run_places
SELECT DISTINCT id / 65536 * 4398046511104 + profile * 1024 + id / 64 % 1024, profile FROM runs;

-- The outbox; see store/outbox.h. An empty user stands for the administrators.
CREATE TABLE notices (
    id       INTEGER PRIMARY KEY,
    kind     INTEGER NOT NULL, -- enum notice_kind
    "user"   TEXT NOT NULL,
    project  TEXT NOT NULL,    -- this and the next may be empty
    cluster  TEXT NOT NULL,
    key      TEXT NOT NULL,
    wording  TEXT NOT NULL,    -- the name of its text
    queued   INTEGER NOT NULL,
    expires  INTEGER,
    state    INTEGER NOT NULL, -- enum notice_state
    mail     TEXT,             -- the random part of the Message-ID, fixed before the first try
    tried    INTEGER,          -- when sendmail was last started for it
    sent     INTEGER,
    error    TEXT,             -- of the last try
    timeouts INTEGER NOT NULL DEFAULT 0 -- how many tries in a row took too long
);
CREATE INDEX notices_by_name ON notices (kind, "user", project, key);
CREATE INDEX notices_waiting ON notices (id) WHERE state = 1;

-- The values that a notice's text puts in.
CREATE TABLE notice_facts (
    notice INTEGER NOT NULL,
    name   TEXT NOT NULL,
    value  TEXT NOT NULL,
    PRIMARY KEY (notice, name)
) WITHOUT ROWID;

-- The kinds of notice that each user has turned off.
CREATE TABLE unwanted_notices (
    "user" TEXT NOT NULL,
    kind   INTEGER NOT NULL,
    PRIMARY KEY ("user", kind)
) WITHOUT ROWID;

-- The members who were removed in corehour. `project import` passes them over, and `project apply` removes them.
CREATE TABLE removed_members (
    project TEXT NOT NULL,
    "user"  TEXT NOT NULL,
    PRIMARY KEY (project, "user")
) WITHOUT ROWID;

-- The projects whose account on a cluster `project apply` has made.
CREATE TABLE made_accounts (
    project TEXT NOT NULL,
    cluster TEXT NOT NULL,
    PRIMARY KEY (project, cluster)
) WITHOUT ROWID;

-- The limits of their own that members had in a cluster's scheduler, which forgot them when they were removed.
CREATE TABLE former_limits (
    cluster TEXT NOT NULL,
    project TEXT NOT NULL,
    "user"  TEXT NOT NULL,
    limits  TEXT NOT NULL,
    PRIMARY KEY (cluster, project, "user")
) WITHOUT ROWID;

-- struct project_origin and struct membership describe these.
ALTER TABLE projects ADD COLUMN cluster TEXT;
ALTER TABLE projects ADD COLUMN is_by_manager INTEGER NOT NULL DEFAULT 0;
ALTER TABLE projects ADD COLUMN is_placed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE members ADD COLUMN cluster TEXT;

-- A limit is stored once for each level that has set it. struct limit describes `set_in`.
ALTER TABLE limits RENAME TO old_limits;
CREATE TABLE limits (
    project TEXT NOT NULL,
    "user"  TEXT NOT NULL,
    name    TEXT NOT NULL,
    set_in  TEXT NOT NULL DEFAULT '',
    value   TEXT NOT NULL, -- after the key, or else SQLite 3.40's integrity check takes it for NULL
    PRIMARY KEY (project, "user", name, set_in)
) WITHOUT ROWID;
INSERT INTO limits (project, "user", name, value) SELECT project, "user", name, value FROM old_limits;
DROP TABLE old_limits;
CREATE INDEX limits_by_user ON limits ("user");

-- The sums that caps on spending are held against; see store/user_spending.h.
CREATE TABLE user_spending (
    "user"  TEXT NOT NULL,
    day     INTEGER NOT NULL,
    project TEXT NOT NULL,
    amount  INTEGER NOT NULL,
    PRIMARY KEY ("user", day, project)
) WITHOUT ROWID;
CREATE INDEX user_spending_by_project ON user_spending (project, day, amount);

-- Once there has been a cap, one row says from which day on those sums are kept, and in which zone.
CREATE TABLE user_spending_kept (
    zone  TEXT NOT NULL PRIMARY KEY, -- empty for the local one
    since INTEGER NOT NULL
) WITHOUT ROWID;

-- Managers' requests for credits or time. struct credit_request describes the columns.
CREATE TABLE requests (
    id              INTEGER PRIMARY KEY,
    project         TEXT NOT NULL,
    asked_by        TEXT NOT NULL,
    note            TEXT,
    asked_at        INTEGER NOT NULL,
    amount          INTEGER,
    since           INTEGER,
    until           INTEGER,
    deposit         INTEGER,
    state           INTEGER NOT NULL,
    decided_by      TEXT,
    answer          TEXT,
    decided_at      INTEGER,
    granted_amount  INTEGER,
    granted_since   INTEGER,
    granted_until   INTEGER,
    granted_deposit INTEGER,
    action          INTEGER,
    extended        INTEGER
);

-- What has been done about idle jobs; see store/idle_actions.h.
CREATE TABLE idle_actions (
    id             INTEGER PRIMARY KEY,
    time           INTEGER NOT NULL,
    warning        INTEGER,          -- the row that opened its case; NULL in that row
    kind           INTEGER NOT NULL, -- enum idle_action_kind
    is_open        INTEGER NOT NULL,
    cluster        TEXT NOT NULL,
    job            TEXT NOT NULL,
    start          INTEGER NOT NULL,
    "user"         TEXT NOT NULL,
    project        TEXT,
    "partition"    TEXT,
    note           TEXT,
    part           INTEGER NOT NULL, -- enum idle_part
    idle_ms        INTEGER,
    warned_idle_ms INTEGER NOT NULL,
    mark_ms        INTEGER NOT NULL,
    suspended_ms   INTEGER NOT NULL,
    grace          INTEGER
);
CREATE INDEX idle_actions_by_time ON idle_actions (time);
CREATE INDEX idle_actions_by_job ON idle_actions (job, start);
CREATE INDEX idle_actions_open ON idle_actions (cluster) WHERE is_open = 1;
