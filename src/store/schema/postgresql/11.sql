-- From format 10 to 11, for PostgreSQL. ../sqlite/11.sql does the same, and says what the tables hold.

CREATE TABLE vouched_times (
    load    bigint NOT NULL,
    cluster text COLLATE "C" NOT NULL,
    since   bigint NOT NULL,
    until   bigint NOT NULL,
    PRIMARY KEY (load, cluster)
);

CREATE TABLE cluster_names (
    name      text COLLATE "C" PRIMARY KEY,
    cluster   text COLLATE "C" NOT NULL,
    scheduler bigint
);

ALTER TABLE rates ADD COLUMN core_rest bigint NOT NULL DEFAULT 0;
ALTER TABLE rates ADD COLUMN gpu_rest bigint NOT NULL DEFAULT 0;
ALTER TABLE rates ADD COLUMN gib_rest bigint NOT NULL DEFAULT 0;
ALTER TABLE rates ADD COLUMN node_rest bigint NOT NULL DEFAULT 0;
ALTER TABLE rates ADD COLUMN factor_rest bigint NOT NULL DEFAULT 0;
ALTER TABLE rates ADD COLUMN named text COLLATE "C";
ALTER TABLE rates ADD COLUMN is_complete bigint NOT NULL DEFAULT 0;
UPDATE rates SET is_complete = 1
WHERE partition IS NOT NULL AND qos IS NULL AND factor IS NULL AND combining IS NOT NULL
    AND per_core IS NOT NULL AND per_gpu IS NOT NULL AND per_gib IS NOT NULL AND per_node IS NOT NULL;

ALTER TABLE charges ADD COLUMN started bigint NOT NULL DEFAULT 0;
ALTER TABLE charges ADD COLUMN ended bigint NOT NULL DEFAULT 0;
ALTER TABLE charges ADD COLUMN last_decision bigint NOT NULL DEFAULT 0;
ALTER TABLE charges ADD COLUMN is_refused bigint NOT NULL DEFAULT 0;

ALTER TABLE claims ADD COLUMN started bigint NOT NULL DEFAULT 0;
ALTER TABLE claims ADD COLUMN ended bigint NOT NULL DEFAULT 0;
ALTER TABLE claims ADD COLUMN last_decision bigint NOT NULL DEFAULT 0;
ALTER TABLE claims ADD COLUMN is_refused bigint NOT NULL DEFAULT 0;
ALTER TABLE claims ADD COLUMN undone_state bigint NOT NULL DEFAULT 0;
ALTER TABLE claims ADD COLUMN gpu_types text COLLATE "C";
ALTER TABLE claims ADD COLUMN resources text COLLATE "C";
ALTER TABLE claims ADD COLUMN billing bigint;

ALTER TABLE journal ADD COLUMN parts bytea;

CREATE TABLE decisions (
    id       bigint PRIMARY KEY DEFAULT next_id('decisions', 'id'),
    previous bigint NOT NULL,
    kind     bigint NOT NULL,
    time     bigint NOT NULL,
    amount   bigint NOT NULL,
    project  text COLLATE "C",
    payer    text COLLATE "C",
    who      text COLLATE "C",
    note     text COLLATE "C",
    parts    bytea
);

CREATE TABLE demands (
    payer  text COLLATE "C",
    since  bigint,
    amount bigint NOT NULL,
    PRIMARY KEY (payer, since)
);

CREATE TABLE withdrawals (
    payer   text COLLATE "C",
    time    bigint,
    deposit bigint,
    amount  bigint NOT NULL,
    PRIMARY KEY (payer, time, deposit)
);

CREATE TABLE adjustments (
    payer   text COLLATE "C",
    time    bigint,
    started bigint,
    amount  bigint NOT NULL,
    PRIMARY KEY (payer, time, started)
);

CREATE TABLE accounting_gaps (
    cluster text COLLATE "C" NOT NULL,
    host    text COLLATE "C" NOT NULL,
    since   bigint NOT NULL,
    until   bigint NOT NULL,
    cause   bigint NOT NULL,
    PRIMARY KEY (cluster, host, since)
);

CREATE TABLE passes (
    cluster   text COLLATE "C" NOT NULL,
    task      text COLLATE "C" NOT NULL,
    account   text COLLATE "C" NOT NULL,
    host      text COLLATE "C" NOT NULL,
    every     bigint,
    succeeded bigint,
    failed    bigint,
    error     text COLLATE "C",
    PRIMARY KEY (cluster, task)
);

CREATE TABLE hold_reasons (
    cluster text COLLATE "C" NOT NULL,
    job     bigint NOT NULL,
    task    bigint NOT NULL,
    id      text COLLATE "C" NOT NULL,
    submit  bigint NOT NULL,
    owner   text COLLATE "C",
    is_held bigint NOT NULL,
    reason  text COLLATE "C" NOT NULL,
    waits_its_turn bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (cluster, job, task)
);

ALTER TABLE places ADD COLUMN planned bigint;
ALTER TABLE places ADD COLUMN missing_since bigint;

CREATE TABLE manual_priorities (
    cluster text COLLATE "C" NOT NULL,
    job     bigint NOT NULL,
    task    bigint NOT NULL,
    value   bigint NOT NULL,
    PRIMARY KEY (cluster, job, task)
);

ALTER TABLE held_jobs ADD COLUMN spared text COLLATE "C";

ALTER TABLE capacities ADD COLUMN "partition" text COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE capacities ADD COLUMN node_cores bigint;
ALTER TABLE capacities ADD COLUMN resources text COLLATE "C";
ALTER TABLE capacities ADD COLUMN ends_stated bigint NOT NULL DEFAULT 0;
UPDATE capacities SET ends_stated = is_stated;
ALTER TABLE capacities DROP CONSTRAINT capacities_pkey;
ALTER TABLE capacities ADD PRIMARY KEY (cluster, "partition", is_stated, since);

CREATE TABLE actions (
    id      bigint PRIMARY KEY DEFAULT next_id('actions', 'id'),
    kind    bigint NOT NULL,
    key     text COLLATE "C",
    time    bigint NOT NULL,
    project text COLLATE "C",
    payer   text COLLATE "C",
    amount  bigint NOT NULL,
    note    text COLLATE "C",
    is_void bigint NOT NULL
);
CREATE INDEX actions_with_keys ON actions (key) WHERE key IS NOT NULL;
CREATE INDEX actions_by_payer ON actions (payer, time) WHERE payer IS NOT NULL;
ALTER TABLE journal ADD COLUMN action bigint;
ALTER TABLE decisions ADD COLUMN action bigint;

ALTER TABLE journal ADD COLUMN for_time bigint;
CREATE INDEX journal_ahead ON journal (time) WHERE time > made_at + 86400;

ALTER TABLE accounts ADD COLUMN form bigint NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN entered bigint NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN action bigint NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN series bigint NOT NULL DEFAULT 0;
UPDATE accounts SET entered = since WHERE kind = 3;
UPDATE accounts SET action = id WHERE kind = 3 AND id NOT IN (SELECT target FROM journal WHERE kind = 2);
INSERT INTO actions (id, kind, time, project, amount, is_void)
    SELECT id, 0, since, project, amount, 0 FROM accounts WHERE action > 0;

CREATE TABLE closings (
    month        text COLLATE "C" PRIMARY KEY,
    since        bigint NOT NULL,
    until        bigint NOT NULL,
    is_final     bigint NOT NULL,
    made_on      text COLLATE "C" NOT NULL,
    tree         text COLLATE "C" NOT NULL,
    last_rename  bigint NOT NULL,
    credit_value bigint NOT NULL,
    currency     text COLLATE "C" NOT NULL,
    site_name    text COLLATE "C",
    site_address text COLLATE "C",
    remark       text COLLATE "C"
);

CREATE TABLE closed_trees (
    tree    text COLLATE "C" NOT NULL,
    project text COLLATE "C" NOT NULL,
    name    text COLLATE "C" NOT NULL,
    parent  text COLLATE "C",
    PRIMARY KEY (tree, project)
);
CREATE INDEX closed_trees_by_parent ON closed_trees (tree, parent);

CREATE TABLE closed_lapses (
    payer         text COLLATE "C" NOT NULL,
    time          bigint NOT NULL,
    is_correction bigint NOT NULL,
    amount        bigint NOT NULL,
    PRIMARY KEY (payer, time, is_correction)
);

CREATE TABLE closed_balances (
    payer      text COLLATE "C" NOT NULL,
    month      text COLLATE "C" NOT NULL,
    balance    bigint NOT NULL,
    due        bigint NOT NULL,
    is_entered bigint NOT NULL,
    PRIMARY KEY (payer, month)
);
CREATE INDEX closed_balances_to_enter ON closed_balances (month, payer) WHERE is_entered = 0;

CREATE TABLE invoices (
    id          bigint PRIMARY KEY DEFAULT next_id('invoices', 'id'),
    month       text COLLATE "C" NOT NULL,
    project     text COLLATE "C" NOT NULL,
    number      text COLLATE "C" NOT NULL,
    name        text COLLATE "C" NOT NULL,
    description text COLLATE "C",
    payer_name  text COLLATE "C" NOT NULL,
    is_postpaid bigint NOT NULL,
    opening     bigint NOT NULL,
    invoiced    bigint NOT NULL,
    deposited   bigint NOT NULL,
    charged     bigint NOT NULL,
    lapsed      bigint NOT NULL,
    closing     bigint NOT NULL
);
CREATE INDEX invoices_by_month ON invoices (month, project);
CREATE INDEX invoices_by_project ON invoices (project);

CREATE TABLE invoice_lines (
    invoice    bigint NOT NULL,
    place      bigint NOT NULL,
    section    bigint NOT NULL,
    kind       bigint NOT NULL,
    part       bytea NOT NULL,
    payer_name text COLLATE "C" NOT NULL,
    note       text COLLATE "C",
    first_day  bigint NOT NULL,
    last_day   bigint NOT NULL,
    cents      bigint NOT NULL,
    due_cents  bigint NOT NULL,
    PRIMARY KEY (invoice, place)
);

CREATE TABLE invoice_users (
    invoice   bigint NOT NULL,
    place     bigint NOT NULL,
    "user"    text COLLATE "C",
    full_name text COLLATE "C",
    amount    bigint NOT NULL,
    cents     bigint NOT NULL,
    PRIMARY KEY (invoice, place)
);

CREATE TABLE invoice_attributes (
    invoice bigint NOT NULL,
    section bigint NOT NULL,
    name    text COLLATE "C" NOT NULL,
    value   text COLLATE "C" NOT NULL,
    PRIMARY KEY (invoice, section, name)
);

CREATE TABLE people (
    "user"    text COLLATE "C" PRIMARY KEY,
    full_name text COLLATE "C",
    email     text COLLATE "C"
);

CREATE TABLE user_attributes (
    "user" text COLLATE "C" NOT NULL,
    name   text COLLATE "C" NOT NULL,
    since  bigint NOT NULL,
    value  text COLLATE "C",
    PRIMARY KEY ("user", name, since)
);

CREATE TABLE project_attributes (
    project text COLLATE "C" NOT NULL,
    name    text COLLATE "C" NOT NULL,
    since   bigint NOT NULL,
    value   text COLLATE "C",
    PRIMARY KEY (project, name, since)
);

CREATE TABLE renames (
    id         bigint PRIMARY KEY DEFAULT next_id('renames', 'id'),
    kind       bigint NOT NULL,
    old_name   text COLLATE "C" NOT NULL,
    new_name   text COLLATE "C" NOT NULL,
    leads_to   text COLLATE "C" NOT NULL,
    made_at    bigint NOT NULL,
    freed_at   bigint NOT NULL,
    last_entry bigint NOT NULL,
    hash       text COLLATE "C",
    salt       text COLLATE "C"
);

CREATE TABLE copies (
    id          bigint PRIMARY KEY DEFAULT next_id('copies', 'id'),
    kind        bigint NOT NULL,
    made_at     bigint NOT NULL,
    host        text COLLATE "C" NOT NULL,
    location    text COLLATE "C" NOT NULL,
    since       bigint NOT NULL,
    until       bigint NOT NULL,
    last_rename bigint NOT NULL
);

ALTER TABLE members ADD COLUMN is_confirmed bigint NOT NULL DEFAULT 1;

CREATE TABLE profile_blocks (
    block    bigint PRIMARY KEY,
    profiles bytea NOT NULL
);

CREATE TABLE profile_revisions (
    made_at bigint NOT NULL
);

CREATE TABLE run_places (
    place       bigint PRIMARY KEY,
    its_profile bigint NOT NULL
);
INSERT INTO run_places
SELECT DISTINCT id / 65536 * 4398046511104 + profile * 1024 + id / 64 % 1024, profile FROM runs;

CREATE TABLE notices (
    id       bigint PRIMARY KEY DEFAULT next_id('notices', 'id'),
    kind     bigint NOT NULL,
    "user"   text COLLATE "C" NOT NULL,
    project  text COLLATE "C" NOT NULL,
    cluster  text COLLATE "C" NOT NULL,
    key      text COLLATE "C" NOT NULL,
    wording  text COLLATE "C" NOT NULL,
    queued   bigint NOT NULL,
    expires  bigint,
    state    bigint NOT NULL,
    mail     text COLLATE "C",
    tried    bigint,
    sent     bigint,
    error    text COLLATE "C",
    timeouts bigint NOT NULL DEFAULT 0
);
CREATE INDEX notices_by_name ON notices (kind, "user", project, key);
CREATE INDEX notices_waiting ON notices (id) WHERE state = 1;

CREATE TABLE notice_facts (
    notice bigint NOT NULL,
    name   text COLLATE "C" NOT NULL,
    value  text COLLATE "C" NOT NULL,
    PRIMARY KEY (notice, name)
);

CREATE TABLE unwanted_notices (
    "user" text COLLATE "C" NOT NULL,
    kind   bigint NOT NULL,
    PRIMARY KEY ("user", kind)
);

CREATE TABLE removed_members (
    project text COLLATE "C" NOT NULL,
    "user"  text COLLATE "C" NOT NULL,
    PRIMARY KEY (project, "user")
);

CREATE TABLE former_limits (
    cluster text COLLATE "C" NOT NULL,
    project text COLLATE "C" NOT NULL,
    "user"  text COLLATE "C" NOT NULL,
    limits  text COLLATE "C" NOT NULL,
    PRIMARY KEY (cluster, project, "user")
);

CREATE TABLE made_accounts (
    project text COLLATE "C" NOT NULL,
    cluster text COLLATE "C" NOT NULL,
    PRIMARY KEY (project, cluster)
);

ALTER TABLE projects ADD COLUMN cluster text COLLATE "C";
ALTER TABLE projects ADD COLUMN is_by_manager bigint NOT NULL DEFAULT 0;
ALTER TABLE projects ADD COLUMN is_placed bigint NOT NULL DEFAULT 0;
ALTER TABLE members ADD COLUMN cluster text COLLATE "C";

ALTER TABLE limits RENAME TO old_limits;
ALTER TABLE old_limits DROP CONSTRAINT limits_pkey;
CREATE TABLE limits (
    project text COLLATE "C" NOT NULL,
    "user"  text COLLATE "C" NOT NULL,
    name    text COLLATE "C" NOT NULL,
    set_in  text COLLATE "C" NOT NULL DEFAULT '',
    value   text COLLATE "C" NOT NULL,
    PRIMARY KEY (project, "user", name, set_in)
);
INSERT INTO limits (project, "user", name, value) SELECT project, "user", name, value FROM old_limits;
DROP TABLE old_limits;
CREATE INDEX limits_by_user ON limits ("user");

CREATE TABLE user_spending (
    "user"  text COLLATE "C" NOT NULL,
    day     bigint NOT NULL,
    project text COLLATE "C" NOT NULL,
    amount  bigint NOT NULL,
    PRIMARY KEY ("user", day, project)
);
CREATE INDEX user_spending_by_project ON user_spending (project, day, amount);

CREATE TABLE user_spending_kept (
    zone  text COLLATE "C" NOT NULL PRIMARY KEY,
    since bigint NOT NULL
);

CREATE TABLE requests (
    id              bigint PRIMARY KEY DEFAULT next_id('requests', 'id'),
    project         text COLLATE "C" NOT NULL,
    asked_by        text COLLATE "C" NOT NULL,
    note            text COLLATE "C",
    asked_at        bigint NOT NULL,
    amount          bigint,
    since           bigint,
    until           bigint,
    deposit         bigint,
    state           bigint NOT NULL,
    decided_by      text COLLATE "C",
    answer          text COLLATE "C",
    decided_at      bigint,
    granted_amount  bigint,
    granted_since   bigint,
    granted_until   bigint,
    granted_deposit bigint,
    action          bigint,
    extended        bigint
);

CREATE TABLE idle_actions (
    id             bigint PRIMARY KEY DEFAULT next_id('idle_actions', 'id'),
    time           bigint NOT NULL,
    warning        bigint,
    kind           bigint NOT NULL,
    is_open        bigint NOT NULL,
    cluster        text COLLATE "C" NOT NULL,
    job            text COLLATE "C" NOT NULL,
    start          bigint NOT NULL,
    "user"         text COLLATE "C" NOT NULL,
    project        text COLLATE "C",
    "partition"    text COLLATE "C",
    note           text COLLATE "C",
    part           bigint NOT NULL,
    idle_ms        bigint,
    warned_idle_ms bigint NOT NULL,
    mark_ms        bigint NOT NULL,
    suspended_ms   bigint NOT NULL,
    grace          bigint
);
CREATE INDEX idle_actions_by_time ON idle_actions (time);
CREATE INDEX idle_actions_by_job ON idle_actions (job, start);
CREATE INDEX idle_actions_open ON idle_actions (cluster) WHERE is_open = 1;
