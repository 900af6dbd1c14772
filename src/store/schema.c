#include "store/schema.h"

#include "db/engine.h"
#include "db/sql.h"
#include "store/format_11.h"

/*
 * The one at place N leads from version N to N + 1. A released one never changes.
 *
 * One text serves both engines. It may hold CREATE TABLE with the types INTEGER, TEXT and BLOB, NOT NULL,
 * DEFAULT, UNIQUE, PRIMARY KEY, INTEGER PRIMARY KEY, AUTOINCREMENT and WITHOUT ROWID; CREATE INDEX; DROP;
 * ALTER TABLE ADD COLUMN; and statements as sql.h describes them. Key words are in capitals, and names are
 * not. `db copy` finds the tables by itself. It takes an empty blob for NULL, as sql_start() does.
 */
static const char *const migrations[] = {
    "CREATE TABLE profiles (id INTEGER PRIMARY KEY, detail BLOB NOT NULL);"
    /* A run lasts less than 2^span seconds, so the index finds all that touch a window.
     */
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, load INTEGER NOT NULL, profile INTEGER "
    "NOT NULL, job"
    "  INTEGER NOT NULL, task INTEGER NOT NULL, alias INTEGER, span INTEGER NOT NULL, "
    "until INTEGER NOT"
    "  NULL, detail BLOB NOT NULL, steps BLOB);"
    "CREATE INDEX runs_by_id ON runs (job, task);"
    "CREATE INDEX runs_by_alias ON runs (alias) WHERE alias IS NOT NULL;"
    "CREATE INDEX runs_by_time ON runs (span, until);"
    "CREATE TABLE days (day INTEGER PRIMARY KEY, sums BLOB NOT NULL);"
    /* An import has a load for each log. */
    "CREATE TABLE imports (id INTEGER PRIMARY KEY AUTOINCREMENT, began INTEGER NOT NULL, "
    "logs TEXT NOT"
    "  NULL, is_finished INTEGER NOT NULL DEFAULT 0, is_standing INTEGER NOT NULL "
    "DEFAULT 0);"
    "CREATE TABLE loads (id INTEGER PRIMARY KEY AUTOINCREMENT, import INTEGER NOT NULL, "
    "first_run INTEGER"
    "  NOT NULL, last_run INTEGER NOT NULL DEFAULT 0, vague_ids INTEGER NOT NULL DEFAULT "
    "0, new INTEGER NOT"
    "  NULL DEFAULT 0, updated INTEGER NOT NULL DEFAULT 0);"
    "CREATE INDEX loads_by_import ON loads (import);"
    "CREATE INDEX loads_with_vague_ids ON loads (vague_ids) WHERE vague_ids > 0;"
    /* What a run was before a load changed it, and which earlier loads' runs a load has
       read again. */
    "CREATE TABLE replaced (by_load INTEGER NOT NULL, id INTEGER NOT NULL, load INTEGER "
    "NOT NULL, profile"
    "  INTEGER NOT NULL, detail BLOB NOT NULL, steps BLOB, PRIMARY KEY (by_load, id));"
    "CREATE TABLE overlaps (earlier INTEGER NOT NULL, later INTEGER NOT NULL, PRIMARY "
    "KEY (earlier,"
    "  later)) WITHOUT ROWID;",

    /* Projects and the bank. In a key, an empty text stands for any. */
    "CREATE TABLE projects (name TEXT PRIMARY KEY, parent TEXT, description TEXT, is_active INTEGER NOT"
    "  NULL) WITHOUT ROWID;"
    "CREATE INDEX projects_by_parent ON projects (parent);"
    "CREATE TABLE members (project TEXT, user TEXT, role INTEGER NOT NULL, PRIMARY KEY (project, user))"
    "  WITHOUT ROWID;"
    "CREATE INDEX members_by_user ON members (user);"
    "CREATE TABLE defaults (user TEXT, cluster TEXT, project TEXT NOT NULL, PRIMARY KEY (user, cluster))"
    "  WITHOUT ROWID;"
    "CREATE INDEX defaults_by_project ON defaults (project);"
    "CREATE TABLE shares (project TEXT, cluster TEXT, share TEXT NOT NULL, PRIMARY KEY (project,"
    "  cluster)) WITHOUT ROWID;"
    "CREATE TABLE limits (project TEXT, user TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (project,"
    "  user, name)) WITHOUT ROWID;"
    "CREATE TABLE rates (id INTEGER PRIMARY KEY, cluster TEXT, partition TEXT, qos TEXT, since INTEGER"
    "  NOT NULL, per_core INTEGER, per_gpu INTEGER, per_gib INTEGER, per_node INTEGER, factor INTEGER,"
    "  combining INTEGER, who TEXT);"
    "CREATE TABLE accounts (id INTEGER PRIMARY KEY, project TEXT NOT NULL, kind INTEGER NOT NULL, balance"
    "  INTEGER NOT NULL, since INTEGER, until INTEGER, credit_limit INTEGER, amount INTEGER, lapsed"
    "  INTEGER, repaid INTEGER);"
    "CREATE INDEX accounts_by_project ON accounts (project, until);"
    "CREATE TABLE journal (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, made_at INTEGER NOT NULL, kind"
    "  INTEGER NOT NULL, source INTEGER NOT NULL, target INTEGER NOT NULL, amount INTEGER NOT NULL,"
    "  previous INTEGER NOT NULL, who TEXT, note TEXT, cluster TEXT, job TEXT, user TEXT);"
    "CREATE TRIGGER journal_is_not_edited BEFORE UPDATE ON journal BEGIN SELECT raise(ABORT, 'the journal"
    "  is append-only'); END;"
    "CREATE TRIGGER journal_is_not_cut BEFORE DELETE ON journal BEGIN SELECT raise(ABORT, 'the journal is"
    "  append-only'); END;"
    "CREATE TABLE spending (payer TEXT, day INTEGER, amount INTEGER NOT NULL, PRIMARY KEY (payer, day))"
    "  WITHOUT ROWID;"
    "CREATE TABLE keys (key TEXT PRIMARY KEY, request TEXT NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE charges (run INTEGER PRIMARY KEY, payer TEXT NOT NULL, amount INTEGER NOT NULL,"
    "  refunded INTEGER NOT NULL, last_entry INTEGER NOT NULL);"
    "CREATE TABLE claims (id INTEGER PRIMARY KEY, run INTEGER, cluster TEXT NOT NULL, user TEXT, project"
    "  TEXT, partition TEXT, qos TEXT, who TEXT, holder TEXT, job INTEGER NOT NULL, task INTEGER NOT NULL,"
    "  id_form INTEGER NOT NULL, start INTEGER, cores INTEGER, gpus INTEGER, memory INTEGER, nodes INTEGER,"
    "  made_at INTEGER NOT NULL, held INTEGER NOT NULL, expires INTEGER NOT NULL, payer TEXT, charged"
    "  INTEGER NOT NULL, refunded INTEGER NOT NULL, last_entry INTEGER NOT NULL, is_reassigned INTEGER NOT"
    "  NULL);"
    "CREATE INDEX claims_by_job ON claims (job, task);"
    "CREATE INDEX claims_by_holder ON claims (holder, expires, held);"
    "CREATE INDEX claims_by_project ON claims (project);"
    "CREATE INDEX claims_by_user ON claims (user);",

    /* Where sync has got to, each cluster's sizes, and the jobs that sync holds in their scheduler. */
    "CREATE TABLE syncs (cluster TEXT PRIMARY KEY, scheduler TEXT NOT NULL, load INTEGER NOT NULL, since"
    "  INTEGER NOT NULL, until INTEGER NOT NULL, files TEXT, synced INTEGER);"
    "CREATE TABLE capacities (cluster TEXT NOT NULL, since INTEGER NOT NULL, is_stated INTEGER NOT NULL,"
    "  cores INTEGER, nodes INTEGER, gpus INTEGER, PRIMARY KEY (cluster, since, is_stated)) WITHOUT ROWID;"
    "CREATE TABLE held_jobs (cluster TEXT NOT NULL, job TEXT NOT NULL, submit INTEGER NOT NULL, seen"
    "  INTEGER NOT NULL, PRIMARY KEY (cluster, job)) WITHOUT ROWID;",

    /* What `share apply` has written to a scheduler. From here on a run may have a `blocker`. */
    "CREATE TABLE places (cluster TEXT NOT NULL, handle TEXT NOT NULL, job INTEGER NOT NULL, level INTEGER,"
    "  former INTEGER NOT NULL, is_first INTEGER NOT NULL, PRIMARY KEY (cluster, handle)) WITHOUT ROWID;",

    /* The server's tokens and unfinished uploads, and what lets one user's runs and late entries be found
       fast. */
    "CREATE TABLE tokens (id INTEGER PRIMARY KEY AUTOINCREMENT, hash TEXT NOT NULL UNIQUE, kind INTEGER NOT "
    "NULL,"
    "  name TEXT NOT NULL, label TEXT, made_at INTEGER NOT NULL, expires INTEGER NOT NULL, parent INTEGER "
    "NOT NULL);"
    "CREATE TABLE uploads (id INTEGER PRIMARY KEY, upload TEXT NOT NULL, made_at INTEGER NOT NULL, part TEXT "
    "NOT NULL);"
    "CREATE INDEX uploads_by_name ON uploads (upload, made_at);"
    "CREATE TABLE first_entries (day INTEGER PRIMARY KEY, entry INTEGER NOT NULL);"
    "INSERT INTO first_entries SELECT time / 86400, min(id) FROM journal GROUP BY 1;"
    "DROP INDEX runs_by_time;"
    "CREATE INDEX runs_by_time ON runs (span, until, profile);",

    /* What agents sampled of each job on each node, and what `corehour run` measured. */
    "CREATE TABLE tracks (job INTEGER NOT NULL, task INTEGER NOT NULL, cluster TEXT NOT NULL, host TEXT NOT"
    "  NULL, uid INTEGER NOT NULL, first_ms INTEGER NOT NULL, last_ms INTEGER NOT NULL, is_open INTEGER NOT"
    "  NULL, gpus INTEGER NOT NULL, detail BLOB NOT NULL);"
    "CREATE UNIQUE INDEX tracks_by_job ON tracks (job, task, cluster, host, uid, first_ms);"
    "CREATE TABLE sampled_nodes (cluster TEXT NOT NULL, host TEXT NOT NULL, last_ms INTEGER NOT NULL,"
    "  watched_since_ms INTEGER NOT NULL, tracks BLOB, PRIMARY KEY (cluster, host));"
    "CREATE TABLE commands (owner TEXT NOT NULL, handle TEXT NOT NULL, is_guest INTEGER NOT NULL, job INTEGER"
    "  NOT NULL, task INTEGER NOT NULL, alias INTEGER NOT NULL, step INTEGER NOT NULL, since INTEGER NOT "
    "NULL,"
    "  until INTEGER NOT NULL, detail BLOB NOT NULL, PRIMARY KEY (owner, handle));"
    "CREATE INDEX commands_by_job ON commands (is_guest, job, task, step);"
    "CREATE INDEX commands_by_alias ON commands (alias);"
    "CREATE INDEX commands_by_time ON commands (until);",

    /* Processes. A block's id is never used again, since an import remembers which it has read. */
    "CREATE TABLE hosts (id INTEGER PRIMARY KEY, name TEXT NOT NULL, cluster TEXT NOT NULL);"
    "CREATE UNIQUE INDEX hosts_by_name ON hosts (name, cluster);"
    "CREATE TABLE proc_blocks (id INTEGER PRIMARY KEY AUTOINCREMENT, host INTEGER NOT NULL, load INTEGER"
    "  NOT NULL, kind INTEGER NOT NULL, since INTEGER NOT NULL, first_end INTEGER NOT NULL, until INTEGER"
    "  NOT NULL, records INTEGER NOT NULL, mark INTEGER NOT NULL, sums BLOB, detail BLOB NOT NULL);"
    "CREATE INDEX proc_blocks_by_host ON proc_blocks (host, kind, until);"
    "CREATE INDEX proc_blocks_by_time ON proc_blocks (until, since);"
    "CREATE INDEX proc_blocks_by_load ON proc_blocks (load) WHERE load > 0;",

    /* Sums at several levels. From here on a run's detail may have the short form. */
    "DROP TABLE days;"
    "CREATE TABLE days (level INTEGER NOT NULL, day INTEGER NOT NULL, part INTEGER NOT NULL, sums BLOB NOT"
    "  NULL, PRIMARY KEY (level, day, part));",

    /* Agents. A stream is one run of one, and it numbers its batches. */
    "CREATE TABLE agents (cluster TEXT NOT NULL, host TEXT NOT NULL, version TEXT NOT NULL, problems TEXT,"
    "  seen INTEGER NOT NULL, collected INTEGER NOT NULL, interval_ms INTEGER NOT NULL, accounting INTEGER"
    "  NOT NULL, batches INTEGER NOT NULL, dropped_records INTEGER NOT NULL, dropped_samples INTEGER NOT "
    "NULL,"
    "  place INTEGER NOT NULL, stream INTEGER NOT NULL, PRIMARY KEY (cluster, host)) WITHOUT ROWID;"
    "CREATE INDEX agents_by_place ON agents (place);"
    "CREATE TABLE agent_streams (stream INTEGER NOT NULL, host TEXT NOT NULL, last_batch INTEGER NOT NULL,"
    "  PRIMARY KEY (stream, host)) WITHOUT ROWID;",

    "CREATE INDEX tracks_by_end ON tracks (last_ms);",

    /* The times for which a log that cannot be forged has given a cluster's runs. */
    "CREATE TABLE vouched_times (load INTEGER NOT NULL, cluster TEXT NOT NULL, since INTEGER NOT NULL,"
    "  until INTEGER NOT NULL, PRIMARY KEY (load, cluster));"
    /* Which deposit pays is worked out from sums by period, so `accounts.repaid` is not used. */
    "ALTER TABLE charges ADD COLUMN started INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE charges ADD COLUMN ended INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE charges ADD COLUMN last_decision INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE charges ADD COLUMN is_refused INTEGER NOT NULL DEFAULT 0;"
    "CREATE TABLE decisions (id INTEGER PRIMARY KEY, previous INTEGER NOT NULL, kind INTEGER NOT NULL,"
    "  time INTEGER NOT NULL, amount INTEGER NOT NULL, project TEXT, payer TEXT, who TEXT, note TEXT);"
    "CREATE TABLE demands (payer TEXT, since INTEGER, amount INTEGER NOT NULL, PRIMARY KEY (payer, since))"
    "  WITHOUT ROWID;"
    "CREATE TABLE withdrawals (payer TEXT, time INTEGER, deposit INTEGER, amount INTEGER NOT NULL,"
    "  PRIMARY KEY (payer, time, deposit)) WITHOUT ROWID;"
    "CREATE TABLE adjustments (payer TEXT, time INTEGER, started INTEGER, amount INTEGER NOT NULL,"
    "  PRIMARY KEY (payer, time, started)) WITHOUT ROWID;"
    "ALTER TABLE claims ADD COLUMN started INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE claims ADD COLUMN ended INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE claims ADD COLUMN last_decision INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE claims ADD COLUMN is_refused INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE claims ADD COLUMN undone_state INTEGER NOT NULL DEFAULT 0;"
    /* A rate's rest is in millionths of its millionths. */
    "CREATE TABLE cluster_names (name TEXT PRIMARY KEY, cluster TEXT NOT NULL, scheduler INTEGER) WITHOUT "
    "ROWID;"
    "ALTER TABLE rates ADD COLUMN core_rest INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE rates ADD COLUMN gpu_rest INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE rates ADD COLUMN gib_rest INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE rates ADD COLUMN node_rest INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE rates ADD COLUMN factor_rest INTEGER NOT NULL DEFAULT 0;",
};

#define FORMAT_VERSION ((int64_t)G_N_ELEMENTS(migrations))

static bool migrate(store_t *store, GError **error)
{
    store->engine->begin_migrating(store);
    /* Another process may have done it meanwhile. */
    const int64_t found = store->engine->inspect(store).version;
    for (int64_t version = found; !store->failure && version < FORMAT_VERSION; version++)
        store->engine->migrate(store, migrations[version], version + 1);
    if (found > 0 && found < 11)
        format_11_convert(store);
    return store_commit(store, error);
}

bool schema_prepare(store_t *store, bool may_create, GError **error)
{
    store_begin(store, BEGIN_READ);
    struct contents found = store->engine->inspect(store);

    if (!store_commit(store, error))
        return false;
    if (found.is_empty && !may_create)
        return fail(error, ERROR_FAILED, "%s is empty; `corehour import` fills it", store->name);
    if (!found.is_empty && (!found.is_ours || found.version < 1))
        return fail(error, ERROR_FAILED, "%s is some other program's database", store->name);
    if (found.version > FORMAT_VERSION)
        return fail(error, ERROR_FAILED, "%s has format %d, from a newer corehour; this one reads up to %d",
                    store->name, (int)found.version, (int)FORMAT_VERSION);
    if (found.version < FORMAT_VERSION && !migrate(store, error))
        return false;
    store->format = FORMAT_VERSION;
    return true;
}
