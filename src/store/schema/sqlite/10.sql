-- Format 10, the first that was released. A new store is made from this file and then migrated, so it must
-- never change. ../postgresql/10.sql has the same tables for the other engine.
--
-- Times are seconds since 1970 unless their name ends with _ms, and a `day` counts UTC days since then.
-- Amounts are in 3,600,000ths of a credit. A column named is_* is 0 or 1. Packed values are described in
-- src/codec/, and lists of cells in src/store/cells.c.

------------------------------------------------------------------------------------------------------------
-- Runs, and their sums

-- Each distinct combination of scheduler, cluster, user, uid, group, gid, account, project, wckey, partition,
-- QOS and billed project.
CREATE TABLE profiles (
    id     INTEGER PRIMARY KEY, -- from 0, with no gaps
    detail BLOB NOT NULL        -- a packed run with only those fields
);

-- Each attempt of a job. Only what SQL searches by is a column.
CREATE TABLE runs (
    id      INTEGER PRIMARY KEY,
    load    INTEGER NOT NULL, -- the one that last changed it
    profile INTEGER NOT NULL,
    job     INTEGER NOT NULL,
    task    INTEGER NOT NULL, -- -1 if it is in no array
    alias   INTEGER,          -- the raw id of an array task
    span    INTEGER NOT NULL, -- it lasts less than 2^span seconds
    until   INTEGER NOT NULL, -- its end; -1 if undated or only holding steps; LAST_TIME if unfinished
    detail  BLOB NOT NULL,    -- the rest of the run, packed
    steps   BLOB
);
CREATE INDEX runs_by_id ON runs (job, task);
CREATE INDEX runs_by_alias ON runs (alias) WHERE alias IS NOT NULL;
-- Within one span, the runs that touch a window all end in a known range. So one search for each span finds
-- them all.
CREATE INDEX runs_by_time ON runs (span, until, profile);

-- Sums of the runs at three levels of detail. They change in the same transaction as the runs.
CREATE TABLE days (
    level INTEGER NOT NULL, -- enum level
    day   INTEGER NOT NULL, -- a month has its first; -1 for undated runs
    part  INTEGER NOT NULL, -- a long list goes on in a further row
    sums  BLOB NOT NULL,    -- a list of cells
    PRIMARY KEY (level, day, part)
);

------------------------------------------------------------------------------------------------------------
-- Imports, and what it takes to undo one

CREATE TABLE imports (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    began       INTEGER NOT NULL,
    logs        TEXT NOT NULL,
    is_finished INTEGER NOT NULL DEFAULT 0,
    is_standing INTEGER NOT NULL DEFAULT 0 -- it recurs, as sync does, and always uses one load
);

-- An import has a load for each log.
CREATE TABLE loads (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    import    INTEGER NOT NULL,
    first_run INTEGER NOT NULL,           -- the runs that it added lie between these two ids
    last_run  INTEGER NOT NULL DEFAULT 0,
    vague_ids INTEGER NOT NULL DEFAULT 0, -- a mask of enum vague_ids
    new       INTEGER NOT NULL DEFAULT 0, -- how many runs it added
    updated   INTEGER NOT NULL DEFAULT 0  -- how many it changed
);
CREATE INDEX loads_by_import ON loads (import);
CREATE INDEX loads_with_vague_ids ON loads (vague_ids) WHERE vague_ids > 0;

-- What a run was before a load changed it.
CREATE TABLE replaced (
    by_load INTEGER NOT NULL,
    id      INTEGER NOT NULL,
    load    INTEGER NOT NULL,
    profile INTEGER NOT NULL,
    detail  BLOB NOT NULL,
    steps   BLOB,
    PRIMARY KEY (by_load, id)
);

-- The later load has read some of the earlier one's runs again.
CREATE TABLE "overlaps" (
    earlier INTEGER NOT NULL,
    later   INTEGER NOT NULL,
    PRIMARY KEY (earlier, later)
) WITHOUT ROWID;

-- The parts of imports that are on their way to the server.
CREATE TABLE uploads (
    id      INTEGER PRIMARY KEY,
    upload  TEXT NOT NULL,
    made_at INTEGER NOT NULL,
    part    TEXT NOT NULL
);
CREATE INDEX uploads_by_name ON uploads (upload, made_at);

------------------------------------------------------------------------------------------------------------
-- Projects. In a key, an empty text stands for any.

CREATE TABLE projects (
    name        TEXT PRIMARY KEY,
    parent      TEXT,
    description TEXT,
    is_active   INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX projects_by_parent ON projects (parent);

CREATE TABLE members (
    project TEXT,
    "user"  TEXT,             -- * for everybody
    role    INTEGER NOT NULL, -- enum role
    PRIMARY KEY (project, "user")
) WITHOUT ROWID;
CREATE INDEX members_by_user ON members ("user");

-- Each user's default project.
CREATE TABLE defaults (
    "user"  TEXT,
    cluster TEXT,
    project TEXT NOT NULL,
    PRIMARY KEY ("user", cluster)
) WITHOUT ROWID;
CREATE INDEX defaults_by_project ON defaults (project);

-- Each project's fair share.
CREATE TABLE shares (
    project TEXT,
    cluster TEXT,
    share   TEXT NOT NULL,
    PRIMARY KEY (project, cluster)
) WITHOUT ROWID;

CREATE TABLE limits (
    project TEXT,
    "user"  TEXT,
    name    TEXT,
    value   TEXT NOT NULL,
    PRIMARY KEY (project, "user", name)
) WITHOUT ROWID;

------------------------------------------------------------------------------------------------------------
-- The bank

-- A rate is never changed: a later one takes over. A NULL name stands for any, and a NULL price is not
-- stated.
CREATE TABLE rates (
    id        INTEGER PRIMARY KEY,
    cluster   TEXT,
    partition TEXT,
    qos       TEXT,
    since     INTEGER NOT NULL,
    per_core  INTEGER, -- this and the next four are in millionths
    per_gpu   INTEGER,
    per_gib   INTEGER,
    per_node  INTEGER,
    factor    INTEGER,
    combining INTEGER, -- how the prices are combined
    who       TEXT
);

-- Each deposit is an account, and so are a project's debt, its spending and its outside world.
CREATE TABLE accounts (
    id           INTEGER PRIMARY KEY,
    project      TEXT NOT NULL,
    kind         INTEGER NOT NULL, -- enum account_kind
    balance      INTEGER NOT NULL,
    since        INTEGER,          -- this and the rest describe a deposit
    until        INTEGER,
    credit_limit INTEGER,
    amount       INTEGER,
    lapsed       INTEGER,
    repaid       INTEGER           -- not used from format 11 on
);
CREATE INDEX accounts_by_project ON accounts (project, until);

-- Each entry moves an amount from one account to another.
CREATE TABLE journal (
    id       INTEGER PRIMARY KEY,
    time     INTEGER NOT NULL, -- when it takes effect
    made_at  INTEGER NOT NULL,
    kind     INTEGER NOT NULL, -- enum entry_kind
    source   INTEGER NOT NULL,
    target   INTEGER NOT NULL,
    amount   INTEGER NOT NULL,
    previous INTEGER NOT NULL, -- the entry before it for the same run; 0 if there is none
    who      TEXT,
    note     TEXT,
    cluster  TEXT,
    job      TEXT,
    "user"   TEXT
);
CREATE TRIGGER journal_is_not_edited BEFORE UPDATE ON journal
    BEGIN SELECT raise(ABORT, 'the journal is append-only'); END;
CREATE TRIGGER journal_is_not_cut BEFORE DELETE ON journal
    BEGIN SELECT raise(ABORT, 'the journal is append-only'); END;

-- No entry from a day on has an id below the lowest `entry` of that day and the later ones. So a statement
-- reads the journal only from there on. Not every day has a row.
CREATE TABLE first_entries (
    day   INTEGER PRIMARY KEY,
    entry INTEGER NOT NULL
);

-- What was drawn from each payer's funds on each UTC day.
CREATE TABLE spending (
    payer  TEXT,
    day    INTEGER,
    amount INTEGER NOT NULL,
    PRIMARY KEY (payer, day)
) WITHOUT ROWID;

-- The keys of requests that must not be carried out twice.
CREATE TABLE keys (
    key     TEXT PRIMARY KEY,
    request TEXT NOT NULL
) WITHOUT ROWID;

-- What each stored run was charged.
CREATE TABLE charges (
    run        INTEGER PRIMARY KEY,
    payer      TEXT NOT NULL,   -- empty if nobody pays
    amount     INTEGER NOT NULL,
    refunded   INTEGER NOT NULL,
    last_entry INTEGER NOT NULL -- ends the chain of its entries, so the journal needs no index by run
);

-- Pending charges: holds, provisional charges, refusals and the decisions on an undone run, until the run's
-- final record takes over.
CREATE TABLE claims (
    id            INTEGER PRIMARY KEY,
    run           INTEGER,          -- NULL until the scheduler has shown it
    cluster       TEXT NOT NULL,
    "user"        TEXT,
    project       TEXT,
    partition     TEXT,
    qos           TEXT,
    who           TEXT,
    holder        TEXT,             -- whose funds it holds
    job           INTEGER NOT NULL,
    task          INTEGER NOT NULL,
    id_form       INTEGER NOT NULL,
    start         INTEGER,
    cores         INTEGER,
    gpus          INTEGER,
    memory        INTEGER,
    nodes         INTEGER,
    made_at       INTEGER NOT NULL,
    held          INTEGER NOT NULL,
    expires       INTEGER NOT NULL, -- when the hold does
    payer         TEXT,             -- NULL if nobody pays
    charged       INTEGER NOT NULL, -- this and the next two are as in `charges`
    refunded      INTEGER NOT NULL,
    last_entry    INTEGER NOT NULL,
    is_reassigned INTEGER NOT NULL
);
CREATE INDEX claims_by_job ON claims (job, task);
CREATE INDEX claims_by_holder ON claims (holder, expires, held);
CREATE INDEX claims_by_project ON claims (project);
CREATE INDEX claims_by_user ON claims ("user");

------------------------------------------------------------------------------------------------------------
-- Live schedulers

-- How far each cluster is synced.
CREATE TABLE syncs (
    cluster   TEXT PRIMARY KEY,
    scheduler TEXT NOT NULL,
    load      INTEGER NOT NULL,
    since     INTEGER NOT NULL, -- this and the next two are a struct bookmark
    until     INTEGER NOT NULL,
    files     TEXT,
    synced    INTEGER           -- when its queue was last stored
);

-- Each cluster's size over time.
CREATE TABLE capacities (
    cluster   TEXT NOT NULL,
    since     INTEGER NOT NULL,
    is_stated INTEGER NOT NULL, -- by an administrator; else the scheduler gave it
    cores     INTEGER,
    nodes     INTEGER,
    gpus      INTEGER,
    PRIMARY KEY (cluster, since, is_stated)
) WITHOUT ROWID;

-- The jobs that sync has held in their scheduler.
CREATE TABLE held_jobs (
    cluster TEXT NOT NULL,
    job     TEXT NOT NULL,
    submit  INTEGER NOT NULL,
    seen    INTEGER NOT NULL,
    PRIMARY KEY (cluster, job)
) WITHOUT ROWID;

-- Priority overrides: what `share apply` has written to a scheduler.
CREATE TABLE places (
    cluster  TEXT NOT NULL,
    handle   TEXT NOT NULL,    -- the job's id, as the scheduler's commands take it
    job      INTEGER NOT NULL,
    level    INTEGER,          -- NULL while it is being written
    former   INTEGER NOT NULL, -- the value before that
    is_first INTEGER NOT NULL,
    PRIMARY KEY (cluster, handle)
) WITHOUT ROWID;

------------------------------------------------------------------------------------------------------------
-- The server

-- Tokens, sign-in links and sessions.
CREATE TABLE tokens (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    hash    TEXT NOT NULL UNIQUE, -- the secret's SHA-256
    kind    INTEGER NOT NULL,     -- enum token_kind
    name    TEXT NOT NULL,        -- of its user or cluster
    label   TEXT,
    made_at INTEGER NOT NULL,
    expires INTEGER NOT NULL,
    parent  INTEGER NOT NULL      -- the token that it was made with; 0 if there is none
);

------------------------------------------------------------------------------------------------------------
-- What is measured on nodes

-- What each node's agent last said.
CREATE TABLE agents (
    cluster         TEXT NOT NULL,
    host            TEXT NOT NULL,
    version         TEXT NOT NULL,
    problems        TEXT,
    seen            INTEGER NOT NULL,
    collected       INTEGER NOT NULL,
    interval_ms     INTEGER NOT NULL,
    accounting      INTEGER NOT NULL,
    batches         INTEGER NOT NULL,
    dropped_records INTEGER NOT NULL,
    dropped_samples INTEGER NOT NULL,
    place           INTEGER NOT NULL, -- its index in the order in which the agents first came
    stream          INTEGER NOT NULL,
    PRIMARY KEY (cluster, host)
) WITHOUT ROWID;
CREATE INDEX agents_by_place ON agents (place);

-- Each start of an agent begins a stream, which numbers its batches.
CREATE TABLE agent_streams (
    stream     INTEGER NOT NULL,
    host       TEXT NOT NULL,
    last_batch INTEGER NOT NULL, -- the last that was applied
    PRIMARY KEY (stream, host)
) WITHOUT ROWID;

-- Job series: what was sampled of one job on one node.
CREATE TABLE tracks (
    job      INTEGER NOT NULL,
    task     INTEGER NOT NULL,
    cluster  TEXT NOT NULL,
    host     TEXT NOT NULL,
    uid      INTEGER NOT NULL,
    first_ms INTEGER NOT NULL,
    last_ms  INTEGER NOT NULL,
    is_open  INTEGER NOT NULL, -- its latest samples are then in `sampled_nodes`
    gpus     INTEGER NOT NULL,
    detail   BLOB NOT NULL
);
CREATE UNIQUE INDEX tracks_by_job ON tracks (job, task, cluster, host, uid, first_ms);
CREATE INDEX tracks_by_end ON tracks (last_ms);

-- Each node's open job series, so that a sample of all its jobs is one read and one write.
CREATE TABLE sampled_nodes (
    cluster          TEXT NOT NULL,
    host             TEXT NOT NULL,
    last_ms          INTEGER NOT NULL,
    watched_since_ms INTEGER NOT NULL,
    tracks           BLOB,
    PRIMARY KEY (cluster, host)
);

-- What `corehour run` measured. It is apart from `runs`, so that no sum or charge can reach it.
CREATE TABLE commands (
    owner    TEXT NOT NULL,
    handle   TEXT NOT NULL,    -- the owner's own random name for it
    is_guest INTEGER NOT NULL, -- it is a step of a scheduler's job
    job      INTEGER NOT NULL,
    task     INTEGER NOT NULL,
    alias    INTEGER NOT NULL,
    step     INTEGER NOT NULL, -- -1 for a job
    since    INTEGER NOT NULL,
    until    INTEGER NOT NULL,
    detail   BLOB NOT NULL,
    PRIMARY KEY (owner, handle)
);
CREATE INDEX commands_by_job ON commands (is_guest, job, task, step);
CREATE INDEX commands_by_alias ON commands (alias);
CREATE INDEX commands_by_time ON commands (until);

-- The hosts that have or had processes.
CREATE TABLE hosts (
    id      INTEGER PRIMARY KEY,
    name    TEXT NOT NULL,
    cluster TEXT NOT NULL
);
CREATE UNIQUE INDEX hosts_by_name ON hosts (name, cluster);

-- Processes, in blocks of one host and one UTC day of ending. A block's id is never used again, since an
-- import remembers which blocks it has read.
CREATE TABLE proc_blocks (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    host      INTEGER NOT NULL,
    load      INTEGER NOT NULL, -- 0 or -1 if no undo removes it
    kind      INTEGER NOT NULL, -- enum block_kind
    since     INTEGER NOT NULL, -- the first start
    first_end INTEGER NOT NULL,
    until     INTEGER NOT NULL, -- the last end
    records   INTEGER NOT NULL,
    mark      INTEGER NOT NULL, -- a checksum of the records
    sums      BLOB,             -- by day; NULL where they would be no quicker to read than the records
    detail    BLOB NOT NULL
);
CREATE INDEX proc_blocks_by_host ON proc_blocks (host, kind, until);
CREATE INDEX proc_blocks_by_time ON proc_blocks (until, since);
CREATE INDEX proc_blocks_by_load ON proc_blocks (load) WHERE load > 0;
