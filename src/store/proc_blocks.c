#include "store/proc_blocks.h"

#include "codec/proc_pack.h"
#include "db/sql.h"

#define BLOCK_RECORDS 8192 /* the most that one block has */
#define SELECT_BLOCKS "SELECT id, host, load, kind, since, first_end, until, records, mark FROM proc_blocks "

int64_t hosts_id_of(store_t *store, const char *cluster, const char *name)
{
    int64_t id = sql_number(store, "SELECT id FROM hosts WHERE name = $1 AND cluster = $2", name, cluster);

    if (is_known(id))
        return id;
    return sql_insert(store, "INSERT INTO hosts (name, cluster) VALUES ($1, $2)", name, cluster);
}

GArray *hosts_named(store_t *store, const char *name)
{
    GArray *hosts = g_array_new(FALSE, FALSE, sizeof(struct host));
    sql_t *rows =
        name ? sql_start(store, "SELECT id, cluster, name FROM hosts WHERE name = $1 ORDER BY id", name)
             : sql_start(store, "SELECT id, cluster, name FROM hosts ORDER BY id");

    while (sql_row(store, rows)) {
        struct host host = { .id = sql_integer(rows, 0),
                             .cluster = sql_text(store, rows, 1),
                             .name = sql_text(store, rows, 2) };
        g_array_append_val(hosts, host);
    }
    return hosts;
}

bool hosts_rename_cluster(store_t *store, const char *old_name, const char *new_name, GError **error)
{
    const char *host = sql_one_text(
        store,
        "SELECT a.name FROM hosts a JOIN hosts b ON b.name = a.name JOIN proc_blocks x ON x.host = a.id"
        " JOIN proc_blocks y ON y.host = b.id AND y.mark = x.mark WHERE a.cluster = $1 AND b.cluster = $2",
        old_name, new_name);

    if (host)
        return fail(
            error, ERROR_CONFLICT,
            "processes of %s are stored under both \"%s\" and \"%s\", and would count twice; take one of "
            "the two imports back with `import --undo`",
            host, old_name, new_name);
    sql_run(store,
            "UPDATE proc_blocks SET host = (SELECT b.id FROM hosts a JOIN hosts b ON b.name = a.name"
            " WHERE a.id = host AND b.cluster = $2) WHERE host IN (SELECT a.id FROM hosts a JOIN hosts b"
            " ON b.name = a.name WHERE a.cluster = $1 AND b.cluster = $2)",
            old_name, new_name);
    sql_run(store,
            "DELETE FROM hosts WHERE cluster = $1 AND name IN (SELECT name FROM hosts WHERE cluster = $2)",
            old_name, new_name);
    sql_run(store, "UPDATE hosts SET cluster = $2 WHERE cluster = $1", old_name, new_name);
    return true;
}

int64_t blocks_checksum_of(const proc_list_t *list)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < list->procs->len; i++)
        sum += proc_fingerprint(list, proc_at(list, i));
    return (int64_t)(sum >> 1);
}

static GString *packed(const proc_list_t *list)
{
    GString *bytes = g_string_new(NULL);

    proc_pack(bytes, list);
    return bytes;
}

/* The result is empty where sums would be no quicker to read than the records. */
static GString *packed_sums(const proc_list_t *list)
{
    g_autoptr(proc_list_t) sums = proc_condense(list, DAY, NULL, NULL);

    return 2 * sums->procs->len < list->procs->len ? packed(sums) : g_string_new(NULL);
}

static void insert(store_t *store, struct block block, const proc_list_t *list)
{
    g_autoptr(GString) sums = packed_sums(list), detail = packed(list);
    struct proc_extent extent = proc_extent_of(list);

    sql_make_room(store, "proc_blocks", extent.last_end);
    sql_run(store,
            "INSERT INTO proc_blocks (host, load, kind, since, first_end, until, records, mark, sums, detail)"
            " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
            block.host, block.load, block.kind, extent.first_start, extent.first_end, extent.last_end,
            list->procs->len, blocks_checksum_of(list), bytes_of(sums), bytes_of(detail));
}

static int compare_days(const void *first, const void *second, void *list)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int64_t day_a = proc_end(proc_at(list, a)) / DAY, day_b = proc_end(proc_at(list, b)) / DAY;

    return day_a != day_b ? compare_integers(day_a, day_b) : compare_integers(a, b);
}

/* Returns the indexes of the processes, by their day of ending and otherwise as they stand. */
static uint32_t *order_by_day(const proc_list_t *list)
{
    uint32_t *order = g_new(uint32_t, list->procs->len);
    struct proc_extent extent = proc_extent_of(list);

    for (uint32_t i = 0; i < list->procs->len; i++)
        order[i] = i;
    if (extent.first_end / DAY < extent.last_end / DAY)
        qsort_r(order, list->procs->len, sizeof *order, compare_days, (void *)list);
    return order;
}

void blocks_add(store_t *store, int64_t host, int64_t load, enum block_kind kind, const proc_list_t *list)
{
    g_autofree uint32_t *order = order_by_day(list);
    const size_t count = list->procs->len;
    size_t next = 0;

    while (next < count) {
        g_autoptr(proc_list_t) part = proc_list_new();
        struct block block = { .host = host, .load = load, .kind = kind };
        int64_t day = proc_end(proc_at(list, order[next])) / DAY;
        while (next < count && part->procs->len < BLOCK_RECORDS &&
               proc_end(proc_at(list, order[next])) / DAY == day)
            proc_list_copy(part, list, proc_at(list, order[next++]));
        if (load == AGENTS_LOAD && kind != BLOCK_RUNNING && next == count &&
            part->procs->len < BLOCK_RECORDS / 4)
            block.kind = kind == BLOCK_LOST ? BLOCK_FRESH_LOST : BLOCK_FRESH;
        insert(store, block, part);
    }
}

static void collect(store_t *store, sql_t *rows, GArray *found)
{
    while (sql_row(store, rows)) {
        struct block block = { .id = sql_integer(rows, 0),
                               .host = sql_integer(rows, 1),
                               .load = sql_integer(rows, 2),
                               .kind = sql_integer(rows, 3),
                               .extent = { .first_start = sql_integer(rows, 4),
                                           .first_end = sql_integer(rows, 5),
                                           .last_end = sql_integer(rows, 6) },
                               .records = sql_integer(rows, 7),
                               .mark = sql_integer(rows, 8) };
        if (block.kind < 0 || block.kind >= BLOCK_KINDS)
            sql_note_damage(store);
        else
            g_array_append_val(found, block);
    }
}

void blocks_of_host(store_t *store, int64_t host, unsigned kinds, struct span ends, GArray *found)
{
    /* A block's ends lie within one day, which bounds the search on both sides. */
    for (int kind = 0; kind < BLOCK_KINDS; kind++)
        if (kinds >> kind & 1)
            collect(
                store,
                sql_start(store,
                          SELECT_BLOCKS
                          "WHERE host = $1 AND kind = $2 AND until >= $3 AND until < $4 AND first_end <= $5"
                          " ORDER BY until, id",
                          host, kind, ends.from, ends.until + DAY, ends.until),
                found);
}

void blocks_touching(store_t *store, struct span window, GArray *found)
{
    collect(store,
            sql_start(store, SELECT_BLOCKS "WHERE until >= $1 AND since < $2 ORDER BY until DESC, id DESC",
                      window.from, window.until),
            found);
}

void blocks_to_expire(store_t *store, int64_t instant, GArray *found)
{
    collect(store,
            sql_start(store, SELECT_BLOCKS "WHERE until < $1 AND kind < $2 AND kind != $3 ORDER BY until, id",
                      instant, BLOCK_EXPIRED, BLOCK_RUNNING),
            found);
}

bool blocks_is_unchanged(store_t *store, const struct block *block)
{
    return sql_exists(store, "SELECT 1 FROM proc_blocks WHERE id = $1 AND host = $2 AND kind = $3", block->id,
                      block->host, block->kind);
}

const char *blocks_find_duplicate(store_t *store, int64_t host, const proc_list_t *list)
{
    struct proc_extent extent = proc_extent_of(list);
    g_autoptr(proc_list_t) first = proc_list_new();

    for (size_t i = 0; i < list->procs->len && first->procs->len < BLOCK_RECORDS; i++)
        if (proc_end(proc_at(list, i)) / DAY == extent.first_end / DAY)
            proc_list_copy(first, list, proc_at(list, i));
    return sql_one_text(
        store,
        "SELECT name FROM proc_blocks JOIN hosts ON hosts.id = host WHERE until = $1 AND mark = $2"
        " AND host != $3 ORDER BY name",
        proc_extent_of(first).last_end, blocks_checksum_of(first), host);
}

proc_list_t *blocks_read(store_t *store, const struct block *block, bool wants_sums)
{
    sql_t *row = sql_start(store,
                           wants_sums ? "SELECT coalesce(sums, detail) FROM proc_blocks WHERE id = $1"
                                      : "SELECT detail FROM proc_blocks WHERE id = $1",
                           block->id);
    struct bytes bytes = sql_row(store, row) ? sql_bytes(row, 0) : (struct bytes){ "", 0 };
    proc_list_t *list = proc_unpack(bytes.data, bytes.length);

    sql_reset(row);
    if (!list)
        sql_note_damage(store);
    return list;
}

void blocks_visit_sums(store_t *store,
                       void (*visit)(const struct block *block, const proc_list_t *sums, void *data),
                       void *data)
{
    g_autoptr(GArray) hosts = hosts_named(store, NULL), blocks = blocks_new();

    for (size_t host = 0; host < hosts->len; host++) {
        blocks_of_host(store, g_array_index(hosts, struct host, host).id, ALL_BLOCKS,
                       (struct span){ 0, LAST_TIME }, g_array_set_size(blocks, 0));
        for (size_t i = 0; i < blocks->len; i++) {
            g_autoptr(proc_list_t) sums = blocks_read(store, block_at(blocks, i), true);
            if (sums)
                visit(block_at(blocks, i), sums, data);
        }
    }
}

void blocks_set_detail(store_t *store, const struct block *block, enum block_kind kind,
                       const proc_list_t *list)
{
    g_autoptr(GString) sums = packed_sums(list), detail = packed(list);
    const int64_t mark = EXPIRED_BLOCKS >> kind & 1 ? UNKNOWN : blocks_checksum_of(list);

    sql_run(
        store,
        "UPDATE proc_blocks SET kind = $1, sums = $2, detail = $3, mark = coalesce($5, mark) WHERE id = $4",
        kind, bytes_of(sums), bytes_of(detail), block->id, null_if_unknown(mark));
}

void blocks_keep(store_t *store, const struct block *block)
{
    if (block->load > AGENTS_LOAD)
        sql_run(store, "UPDATE proc_blocks SET load = $1 WHERE id = $2", KEPT_LOAD, block->id);
}

void blocks_remove(store_t *store, const struct block *block)
{
    sql_run(store, "DELETE FROM proc_blocks WHERE id = $1", block->id);
}

void blocks_remove_load(store_t *store, int64_t load)
{
    sql_run(store, "DELETE FROM proc_blocks WHERE load = $1 AND load > 0", load);
}

/* Returns a checksum of the sums by day. Those have one order, whether made from records or from sums. */
static int64_t mark_of_sums(const proc_list_t *list)
{
    g_autoptr(proc_list_t) sums = proc_condense(list, DAY, NULL, NULL);
    uint64_t mark = (uint64_t)blocks_checksum_of(sums);

    for (size_t i = 0; i < sums->procs->len; i++) {
        const struct proc *sum = proc_at(sums, i);
        mark =
            mark * 31 + (uint64_t)(sum->count + 3 * sum->failures + 5 * sum->kills + kind_of(sums, sum)->job);
    }
    return (int64_t)mark;
}

bool blocks_check_sums(store_t *store, const struct block *block, bool mends)
{
    g_autoptr(proc_list_t) records = blocks_read(store, block, false);
    sql_t *row = sql_start(store, "SELECT sums FROM proc_blocks WHERE id = $1", block->id);
    struct bytes bytes = sql_row(store, row) ? sql_bytes(row, 0) : (struct bytes){ "", 0 };
    g_autoptr(proc_list_t) sums = proc_unpack(bytes.data, bytes.length);

    sql_reset(row);
    if (!records || bytes.length == 0 || (sums && mark_of_sums(sums) == mark_of_sums(records)))
        return true;
    if (mends) {
        g_autoptr(GString) remade = packed_sums(records);
        sql_run(store, "UPDATE proc_blocks SET sums = $1 WHERE id = $2", bytes_of(remade), block->id);
    }
    return false;
}
