#include "store/cells.h"

#include "codec/pack.h"

static int order_of(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

int cell_compare(const struct cell *a, const struct cell *b)
{
    if (a->profile != b->profile)
        return order_of(a->profile, b->profile);
    if (a->cores != b->cores)
        return order_of(a->cores, b->cores);
    int order = g_strcmp0(a->name, b->name);
    return order ? order : order_of(a->state, b->state);
}

void cell_pack(GString *out, const struct cell *cell, bool by_kind)
{
    char key[3 * LONGEST_NUMBER], *end = put_number(key, (uint64_t)cell->profile);

    if (tally_is_empty(&cell->tally))
        return;
    if (by_kind) {
        end = put_number(end, (uint64_t)cell->cores + 1);
        end = put_number(end, (uint64_t)cell->state << 1 | (cell->name != NULL));
    }
    g_string_append_len(out, key, end - key);
    if (by_kind && cell->name)
        g_string_append_len(out, cell->name, (gssize)strlen(cell->name) + 1);
    pack_tally(out, &cell->tally);
}

bool cell_unpack(store_t *store, struct bytes *list, struct cell *cell, bool by_kind)
{
    uint64_t profile, cores = 0, state = 0;

    if (list->length == 0)
        return false;
    cell->name = NULL;
    if (!unpack_number(list, &profile) ||
        (by_kind && (!unpack_number(list, &cores) || !unpack_number(list, &state))) ||
        ((state & 1) && !unpack_text(list, &cell->name)) || !unpack_tally(list, &cell->tally)) {
        sql_note_damage(store);
        return false;
    }
    cell->profile = (int64_t)profile;
    cell->cores = (int64_t)(cores - 1);
    cell->state = (int64_t)(state >> 1);
    return true;
}

/* A list, and the cell that it begins with. */
struct cursor {
    struct bytes list, rest;
    struct cell cell;
};

static bool advance(store_t *store, struct cursor *cursor, bool by_kind)
{
    cursor->list = cursor->rest;
    return cell_unpack(store, &cursor->rest, &cursor->cell, by_kind);
}

void cells_add(store_t *store, GString *out, struct bytes first, struct bytes second, bool by_kind)
{
    struct cursor a = { .rest = first }, b = { .rest = second };
    bool has_a = advance(store, &a, by_kind), has_b = advance(store, &b, by_kind);

    while (has_a && has_b) {
        int order = cell_compare(&a.cell, &b.cell);
        const struct cursor *lower = order < 0 ? &a : &b;
        if (order == 0) {
            tally_add(&a.cell.tally, &b.cell.tally, 1);
            cell_pack(out, &a.cell, by_kind);
        } else {
            g_string_append_len(out, lower->list.data, lower->rest.data - lower->list.data);
        }
        has_a = order > 0 || advance(store, &a, by_kind);
        has_b = order < 0 || advance(store, &b, by_kind);
    }
    g_string_append_len(out, a.list.data, (gssize)a.list.length);
    g_string_append_len(out, b.list.data, (gssize)b.list.length);
}
