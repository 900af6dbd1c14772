#include "api/rerun.h"

#define MIXER UINT64_C(0x9e3779b97f4a7c15)

static void note_change(store_t *store)
{
    store_fail(store, "the connection to the store was lost, and the rows shown so far have changed since; "
                      "run the command again");
}

static uint64_t add_cells(uint64_t sum, const GArray *cells)
{
    for (size_t i = 0; i < cells->len; i++) {
        struct value cell = g_array_index(cells, struct value, i);
        uint64_t content = cell.kind == VALUE_TEXT      ? g_str_hash(cell.text)
                           : cell.kind == VALUE_UNKNOWN ? 0
                                                        : (uint64_t)cell.integer;
        sum = ((sum ^ sum >> 32) + content) * MIXER + cell.kind;
    }
    return sum;
}

static void pass_on(const table_t *table, void *data)
{
    rerun_t *rerun = data;

    /* Rows that were made after a failure may lack something. */
    if (!store_check(rerun->store, NULL))
        return;
    rerun->sum = add_cells(rerun->sum, table->cells);
    if (++rerun->seen > rerun->sent) {
        rerun->before.drain(table, rerun->before.drain_data);
        rerun->sent = rerun->seen;
        rerun->sent_sum = rerun->sum;
    } else if (rerun->seen == rerun->sent && rerun->sum != rerun->sent_sum) {
        note_change(rerun->store);
    }
}

void rerun_begin(rerun_t *rerun, store_t *store, table_t *table)
{
    *rerun = (rerun_t){ store, table, *table, table->columns->len, table->notes->len };
    if (table->drain && store_may_be_cut_off(store)) {
        table->drain = pass_on;
        table->drain_data = rerun;
    }
}

void rerun_end(rerun_t *rerun)
{
    rerun->table->drain = rerun->before.drain;
    rerun->table->drain_data = rerun->before.drain_data;
}

void rerun_check(const rerun_t *rerun)
{
    if (rerun->seen < rerun->sent)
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
    rerun->seen = rerun->sum = 0;
    return true;
}
