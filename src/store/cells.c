#include "store/cells.h"

#include "base/calendar.h"
#include "codec/pack.h"
#include "store/stored_run.h"

struct span days_left_out(const struct run *run)
{
    const struct span span = run_span(run);
    const int64_t length = span.until - span.from;

    if (!run_has_ended(run) || !is_known(span.from) || length < SHORTEST_LONG_RUN ||
        length > LONGEST_LONG_RUN)
        return (struct span){ 0, 0 };
    return (struct span){ (span.from / DAY + 1) * DAY, span.until / DAY * DAY };
}

struct tally days_left_out_part(const struct run *run, const struct tally *whole, int64_t first_day,
                                int64_t end_day)
{
    const struct span left_out = days_left_out(run);
    const int64_t since = MAX(left_out.from, first_day * DAY), until = MIN(left_out.until, end_day * DAY);

    return since < until ? tally_part(whole, run_span(run), since, until) : (struct tally){ 0 };
}

void cells_split_run(const struct run *run, int64_t profile, cell_visit_fn visit, void *data)
{
    if (!run_has_usage(run))
        return;
    const struct span span = run_usage_span(run);
    struct cell part = { .day = is_known(span.until) ? span.until / DAY : NO_DAY,
                         .profile = profile,
                         .state = run->state,
                         .cores = run->cores,
                         .name = run->name,
                         .tally = tally_of_run(run) };
    if (part.day == NO_DAY || span.from / DAY == part.day) {
        visit(&part, data);
        return;
    }
    const struct tally whole = part.tally;
    const struct span left_out = days_left_out(run);
    for (part.day = span.from / DAY; part.day <= span.until / DAY; part.day++) {
        if (part.day * DAY == left_out.from && left_out.until > 0)
            part.day = left_out.until / DAY;
        part.tally = tally_part(&whole, span, part.day * DAY, (part.day + 1) * DAY);
        visit(&part, data);
    }
}

int64_t month_of_day(int64_t day)
{
    return day - date_from_days(day).day + 1;
}

int64_t month_after_day(int64_t day)
{
    return month_of_day(month_of_day(day) + 31);
}

int cell_compare(const struct cell *a, const struct cell *b)
{
    if (a->profile != b->profile)
        return compare_integers(a->profile, b->profile);
    if (a->cores != b->cores)
        return compare_integers(a->cores, b->cores);
    int order = g_strcmp0(a->name, b->name);
    return order != 0 ? order : compare_integers(a->state, b->state);
}

/* The state is packed doubled, and its lowest bit says that a name follows. */
void cell_pack(GString *out, const struct cell *cell, bool by_kind)
{
    if (tally_is_empty(&cell->tally))
        return;
    char key[3 * LONGEST_NUMBER];
    char *end = put_number(key, (uint64_t)cell->profile);
    if (by_kind) {
        end = put_number(end, (uint64_t)cell->cores + 1);
        end = put_number(end, (uint64_t)cell->state << 1 | (cell->name ? 1 : 0));
    }
    g_string_append_len(out, key, end - key);
    if (by_kind && cell->name)
        pack_text(out, cell->name);
    pack_tally(out, &cell->tally);
}

bool cell_read(struct byte_reader *list, struct cell *cell, bool by_kind)
{
    if (list->rest.length == 0)
        return false;
    cell->profile = (int64_t)bytes_read_number(list);
    cell->cores = UNKNOWN;
    cell->state = 0;
    cell->name = NULL;
    if (by_kind) {
        cell->cores = (int64_t)(bytes_read_number(list) - 1);
        const uint64_t state = bytes_read_number(list);
        cell->state = (int64_t)(state >> 1);
        if (state & 1)
            cell->name = bytes_read_text(list);
    }
    bytes_read_tally(list, &cell->tally);
    return !list->is_damaged;
}

/* A position in a list. */
struct cursor {
    struct bytes from_here; /* the current cell and all after it */
    struct byte_reader after;
    struct cell cell;
    bool has_cell;
};

static void advance(struct cursor *cursor, bool by_kind)
{
    cursor->from_here = cursor->after.rest;
    cursor->has_cell = cell_read(&cursor->after, &cursor->cell, by_kind);
}

bool cells_add(GString *out, struct bytes first, struct bytes second, bool by_kind)
{
    struct cursor a = { .after.rest = first }, b = { .after.rest = second };

    advance(&a, by_kind);
    advance(&b, by_kind);
    while (a.has_cell && b.has_cell) {
        int order = cell_compare(&a.cell, &b.cell);
        if (order == 0) {
            tally_add(&a.cell.tally, &b.cell.tally, 1);
            cell_pack(out, &a.cell, by_kind);
            advance(&a, by_kind);
            advance(&b, by_kind);
        } else {
            struct cursor *lower = order < 0 ? &a : &b;
            g_string_append_len(out, lower->from_here.data, lower->after.rest.data - lower->from_here.data);
            advance(lower, by_kind);
        }
    }
    g_string_append_len(out, a.from_here.data, (gssize)a.from_here.length);
    g_string_append_len(out, b.from_here.data, (gssize)b.from_here.length);
    return !a.after.is_damaged && !b.after.is_damaged;
}
