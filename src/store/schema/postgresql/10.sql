-- Format 10 for PostgreSQL. It must never change.
-- ../sqlite/10.sql has the same tables, and says what they hold.
--
-- Texts are compared byte by byte, as in SQLite, whatever the database's locale. The functions next_id(),
-- unused_id() and refuse() are in src/db/postgres/setup.sql.
--
-- The three large tables are partitioned by time, and the engine makes each year's partition when a row needs
-- it. A unique index of such a table must hold the time as well, so they have no primary key.

CREATE TABLE profiles (
    id     bigint PRIMARY KEY DEFAULT next_id('profiles', 'id'),
    detail bytea NOT NULL
);

CREATE TABLE runs (
    id      bigint NOT NULL DEFAULT next_id('runs', 'id'),
    load    bigint NOT NULL,
    profile bigint NOT NULL,
    job     bigint NOT NULL,
    task    bigint NOT NULL,
    alias   bigint,
    span    bigint NOT NULL,
    until   bigint NOT NULL,
    detail  bytea NOT NULL,
    steps   bytea
) PARTITION BY RANGE (until);
CREATE UNIQUE INDEX ON runs (id, until);
CREATE INDEX runs_by_id ON runs (job, task);
CREATE INDEX runs_by_alias ON runs (alias) WHERE alias IS NOT NULL;
CREATE INDEX runs_by_time ON runs (span, until, profile);

CREATE TABLE days (
    level bigint NOT NULL,
    day   bigint NOT NULL,
    part  bigint NOT NULL,
    sums  bytea NOT NULL,
    PRIMARY KEY (level, day, part)
);

CREATE TABLE imports (
    id          bigint PRIMARY KEY DEFAULT unused_id('imports', 'id'),
    began       bigint NOT NULL,
    logs        text COLLATE "C" NOT NULL,
    is_finished bigint NOT NULL DEFAULT 0,
    is_standing bigint NOT NULL DEFAULT 0
);

CREATE TABLE loads (
    id        bigint PRIMARY KEY DEFAULT unused_id('loads', 'id'),
    import    bigint NOT NULL,
    first_run bigint NOT NULL,
    last_run  bigint NOT NULL DEFAULT 0,
    vague_ids bigint NOT NULL DEFAULT 0,
    new       bigint NOT NULL DEFAULT 0,
    updated   bigint NOT NULL DEFAULT 0
);
CREATE INDEX loads_by_import ON loads (import);
CREATE INDEX loads_with_vague_ids ON loads (vague_ids) WHERE vague_ids > 0;

CREATE TABLE replaced (
    by_load bigint NOT NULL,
    id      bigint NOT NULL,
    load    bigint NOT NULL,
    profile bigint NOT NULL,
    detail  bytea NOT NULL,
    steps   bytea,
    PRIMARY KEY (by_load, id)
);

CREATE TABLE "overlaps" (
    earlier bigint NOT NULL,
    later   bigint NOT NULL,
    PRIMARY KEY (earlier, later)
);

CREATE TABLE uploads (
    id      bigint PRIMARY KEY DEFAULT next_id('uploads', 'id'),
    upload  text COLLATE "C" NOT NULL,
    made_at bigint NOT NULL,
    part    text COLLATE "C" NOT NULL
);
CREATE INDEX uploads_by_name ON uploads (upload, made_at);

CREATE TABLE projects (
    name        text COLLATE "C" PRIMARY KEY,
    parent      text COLLATE "C",
    description text COLLATE "C",
    is_active   bigint NOT NULL
);
CREATE INDEX projects_by_parent ON projects (parent);

CREATE TABLE members (
    project text COLLATE "C",
    "user"  text COLLATE "C",
    role    bigint NOT NULL,
    PRIMARY KEY (project, "user")
);
CREATE INDEX members_by_user ON members ("user");

CREATE TABLE defaults (
    "user"  text COLLATE "C",
    cluster text COLLATE "C",
    project text COLLATE "C" NOT NULL,
    PRIMARY KEY ("user", cluster)
);
CREATE INDEX defaults_by_project ON defaults (project);

CREATE TABLE shares (
    project text COLLATE "C",
    cluster text COLLATE "C",
    share   text COLLATE "C" NOT NULL,
    PRIMARY KEY (project, cluster)
);

CREATE TABLE limits (
    project text COLLATE "C",
    "user"  text COLLATE "C",
    name    text COLLATE "C",
    value   text COLLATE "C" NOT NULL,
    PRIMARY KEY (project, "user", name)
);

CREATE TABLE rates (
    id        bigint PRIMARY KEY DEFAULT next_id('rates', 'id'),
    cluster   text COLLATE "C",
    partition text COLLATE "C",
    qos       text COLLATE "C",
    since     bigint NOT NULL,
    per_core  bigint,
    per_gpu   bigint,
    per_gib   bigint,
    per_node  bigint,
    factor    bigint,
    combining bigint,
    who       text COLLATE "C"
);

CREATE TABLE accounts (
    id           bigint PRIMARY KEY DEFAULT next_id('accounts', 'id'),
    project      text COLLATE "C" NOT NULL,
    kind         bigint NOT NULL,
    balance      bigint NOT NULL,
    since        bigint,
    until        bigint,
    credit_limit bigint,
    amount       bigint,
    lapsed       bigint,
    repaid       bigint
);
CREATE INDEX accounts_by_project ON accounts (project, until);

CREATE TABLE journal (
    id       bigint NOT NULL DEFAULT next_id('journal', 'id'),
    time     bigint NOT NULL,
    made_at  bigint NOT NULL,
    kind     bigint NOT NULL,
    source   bigint NOT NULL,
    target   bigint NOT NULL,
    amount   bigint NOT NULL,
    previous bigint NOT NULL,
    who      text COLLATE "C",
    note     text COLLATE "C",
    cluster  text COLLATE "C",
    job      text COLLATE "C",
    "user"   text COLLATE "C"
) PARTITION BY RANGE (time);
CREATE UNIQUE INDEX ON journal (id, time);
CREATE TRIGGER journal_is_not_edited BEFORE UPDATE ON journal
    FOR EACH ROW EXECUTE FUNCTION refuse('the journal is append-only');
CREATE TRIGGER journal_is_not_cut BEFORE DELETE ON journal
    FOR EACH ROW EXECUTE FUNCTION refuse('the journal is append-only');

CREATE TABLE first_entries (
    day   bigint PRIMARY KEY DEFAULT next_id('first_entries', 'day'),
    entry bigint NOT NULL
);

CREATE TABLE spending (
    payer  text COLLATE "C",
    day    bigint,
    amount bigint NOT NULL,
    PRIMARY KEY (payer, day)
);

CREATE TABLE keys (
    key     text COLLATE "C" PRIMARY KEY,
    request text COLLATE "C" NOT NULL
);

CREATE TABLE charges (
    run        bigint PRIMARY KEY DEFAULT next_id('charges', 'run'),
    payer      text COLLATE "C" NOT NULL,
    amount     bigint NOT NULL,
    refunded   bigint NOT NULL,
    last_entry bigint NOT NULL
);

CREATE TABLE claims (
    id            bigint PRIMARY KEY DEFAULT next_id('claims', 'id'),
    run           bigint,
    cluster       text COLLATE "C" NOT NULL,
    "user"        text COLLATE "C",
    project       text COLLATE "C",
    partition     text COLLATE "C",
    qos           text COLLATE "C",
    who           text COLLATE "C",
    holder        text COLLATE "C",
    job           bigint NOT NULL,
    task          bigint NOT NULL,
    id_form       bigint NOT NULL,
    start         bigint,
    cores         bigint,
    gpus          bigint,
    memory        bigint,
    nodes         bigint,
    made_at       bigint NOT NULL,
    held          bigint NOT NULL,
    expires       bigint NOT NULL,
    payer         text COLLATE "C",
    charged       bigint NOT NULL,
    refunded      bigint NOT NULL,
    last_entry    bigint NOT NULL,
    is_reassigned bigint NOT NULL
);
CREATE INDEX claims_by_job ON claims (job, task);
CREATE INDEX claims_by_holder ON claims (holder, expires, held);
CREATE INDEX claims_by_project ON claims (project);
CREATE INDEX claims_by_user ON claims ("user");

CREATE TABLE syncs (
    cluster   text COLLATE "C" PRIMARY KEY,
    scheduler text COLLATE "C" NOT NULL,
    load      bigint NOT NULL,
    since     bigint NOT NULL,
    until     bigint NOT NULL,
    files     text COLLATE "C",
    synced    bigint
);

CREATE TABLE capacities (
    cluster   text COLLATE "C" NOT NULL,
    since     bigint NOT NULL,
    is_stated bigint NOT NULL,
    cores     bigint,
    nodes     bigint,
    gpus      bigint,
    PRIMARY KEY (cluster, since, is_stated)
);

CREATE TABLE held_jobs (
    cluster text COLLATE "C" NOT NULL,
    job     text COLLATE "C" NOT NULL,
    submit  bigint NOT NULL,
    seen    bigint NOT NULL,
    PRIMARY KEY (cluster, job)
);

CREATE TABLE places (
    cluster  text COLLATE "C" NOT NULL,
    handle   text COLLATE "C" NOT NULL,
    job      bigint NOT NULL,
    level    bigint,
    former   bigint NOT NULL,
    is_first bigint NOT NULL,
    PRIMARY KEY (cluster, handle)
);

CREATE TABLE tokens (
    id      bigint PRIMARY KEY DEFAULT unused_id('tokens', 'id'),
    hash    text COLLATE "C" NOT NULL UNIQUE,
    kind    bigint NOT NULL,
    name    text COLLATE "C" NOT NULL,
    label   text COLLATE "C",
    made_at bigint NOT NULL,
    expires bigint NOT NULL,
    parent  bigint NOT NULL
);

CREATE TABLE agents (
    cluster         text COLLATE "C" NOT NULL,
    host            text COLLATE "C" NOT NULL,
    version         text COLLATE "C" NOT NULL,
    problems        text COLLATE "C",
    seen            bigint NOT NULL,
    collected       bigint NOT NULL,
    interval_ms     bigint NOT NULL,
    accounting      bigint NOT NULL,
    batches         bigint NOT NULL,
    dropped_records bigint NOT NULL,
    dropped_samples bigint NOT NULL,
    place           bigint NOT NULL,
    stream          bigint NOT NULL,
    PRIMARY KEY (cluster, host)
);
CREATE INDEX agents_by_place ON agents (place);

CREATE TABLE agent_streams (
    stream     bigint NOT NULL,
    host       text COLLATE "C" NOT NULL,
    last_batch bigint NOT NULL,
    PRIMARY KEY (stream, host)
);

CREATE TABLE tracks (
    job      bigint NOT NULL,
    task     bigint NOT NULL,
    cluster  text COLLATE "C" NOT NULL,
    host     text COLLATE "C" NOT NULL,
    uid      bigint NOT NULL,
    first_ms bigint NOT NULL,
    last_ms  bigint NOT NULL,
    is_open  bigint NOT NULL,
    gpus     bigint NOT NULL,
    detail   bytea NOT NULL
);
CREATE UNIQUE INDEX tracks_by_job ON tracks (job, task, cluster, host, uid, first_ms);
CREATE INDEX tracks_by_end ON tracks (last_ms);

CREATE TABLE sampled_nodes (
    cluster          text COLLATE "C" NOT NULL,
    host             text COLLATE "C" NOT NULL,
    last_ms          bigint NOT NULL,
    watched_since_ms bigint NOT NULL,
    tracks           bytea,
    PRIMARY KEY (cluster, host)
);

CREATE TABLE commands (
    owner    text COLLATE "C" NOT NULL,
    handle   text COLLATE "C" NOT NULL,
    is_guest bigint NOT NULL,
    job      bigint NOT NULL,
    task     bigint NOT NULL,
    alias    bigint NOT NULL,
    step     bigint NOT NULL,
    since    bigint NOT NULL,
    until    bigint NOT NULL,
    detail   bytea NOT NULL,
    PRIMARY KEY (owner, handle)
);
CREATE INDEX commands_by_job ON commands (is_guest, job, task, step);
CREATE INDEX commands_by_alias ON commands (alias);
CREATE INDEX commands_by_time ON commands (until);

CREATE TABLE hosts (
    id      bigint PRIMARY KEY DEFAULT next_id('hosts', 'id'),
    name    text COLLATE "C" NOT NULL,
    cluster text COLLATE "C" NOT NULL
);
CREATE UNIQUE INDEX hosts_by_name ON hosts (name, cluster);

CREATE TABLE proc_blocks (
    id        bigint NOT NULL DEFAULT unused_id('proc_blocks', 'id'),
    host      bigint NOT NULL,
    load      bigint NOT NULL,
    kind      bigint NOT NULL,
    since     bigint NOT NULL,
    first_end bigint NOT NULL,
    until     bigint NOT NULL,
    records   bigint NOT NULL,
    mark      bigint NOT NULL,
    sums      bytea,
    detail    bytea NOT NULL
) PARTITION BY RANGE (until);
CREATE UNIQUE INDEX ON proc_blocks (id, until);
CREATE INDEX proc_blocks_by_host ON proc_blocks (host, kind, until);
CREATE INDEX proc_blocks_by_time ON proc_blocks (until, since);
CREATE INDEX proc_blocks_by_load ON proc_blocks (load) WHERE load > 0;
