#include "api/rerun.h"

#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

static void note_change(store_t *store)
{
    store_fail(store, "the connection to the store was lost, and the rows shown so far have changed since; "
                      "run the command again");
}

static uint64_t hash_cells(uint64_t hash, const GArray *cells)
{
    for (size_t i = 0; i < cells->len; i++) {
        struct value cell = g_array_index(cells, struct value, i);
        uint64_t content = 0;

        if (cell.kind == VALUE_TEXT)
            content = g_str_hash(cell.text);
        else if (cell.kind != VALUE_UNKNOWN)
            content = (uint64_t)cell.integer; /* or the bits of a real */
        hash = ((hash ^ (hash >> 32)) + content) * HASH_MULTIPLIER + cell.kind;
    }
    return hash;
}

static void pass_on(const table_t *table, void *data)
{
    rerun_t *rerun = data;

    /* Rows that were made after a failure may lack something. */
    if (!store_check(rerun->store, NULL))
        return;
    rerun->hash_seen = hash_cells(rerun->hash_seen, table->cells);
    rerun->drains_seen++;
    if (rerun->drains_seen > rerun->drains_sent) {
        rerun->drain(table, rerun->drain_data);
        rerun->drains_sent = rerun->drains_seen;
        rerun->hash_sent = rerun->hash_seen;
    } else if (rerun->drains_seen == rerun->drains_sent && rerun->hash_seen != rerun->hash_sent) {
        note_change(rerun->store);
    }
}

void rerun_begin(rerun_t *rerun, store_t *store, table_t *table)
{
    *rerun = (rerun_t){
        .store = store,
        .table = table,
        .drain = table->drain,
        .drain_data = table->drain_data,
        .columns = table->columns->len,
        .notes = table->notes->len,
    };
    if (table->drain && store_may_be_cut_off(store)) {
        table->drain = pass_on;
        table->drain_data = rerun;
    }
}

void rerun_end(rerun_t *rerun)
{
    rerun->table->drain = rerun->drain;
    rerun->table->drain_data = rerun->drain_data;
}

void rerun_check(const rerun_t *rerun)
{
    if (rerun->drains_seen < rerun->drains_sent)
        note_change(rerun->store);
}

bool rerun_is_due(rerun_t *rerun, GError **error)
{
    table_t *table = rerun->table;

    if (!store_retries(rerun->store, error))
        return false;
    g_array_set_size(table->columns, rerun->columns);
    g_array_set_size(table->cells, 0);
    g_array_set_size(table->footer, 0);
    g_ptr_array_set_size(table->notes, (int)rerun->notes);
    rerun->drains_seen = 0;
    rerun->hash_seen = 0;
    return true;
}
