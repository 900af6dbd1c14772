#include "store/cells.h"

#include "base/calendar.h"
#include "codec/tally_pack.h"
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
    const size_t name_size = by_kind && cell->name ? strlen(cell->name) + 1 : 0, length = out->len;
    g_string_set_size(out, length + (size_t)3 * LONGEST_NUMBER + name_size + LONGEST_TALLY);
    char *end = put_number(out->str + length, (uint64_t)cell->profile);
    if (by_kind) {
        end = put_number(end, (uint64_t)cell->cores + 1);
        end = put_number(end, (uint64_t)cell->state << 1 | (cell->name ? 1 : 0));
    }
    if (name_size > 0)
        end = mempcpy(end, cell->name, name_size);
    end = put_tally(end, &cell->tally);
    g_string_truncate(out, (size_t)(end - out->str));
}

/* Reads the next cell but not its day. Its name is in the list. Returns false at the end or on damage. */
static bool cell_read(struct byte_reader *list, struct cell *cell, bool by_kind)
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

bool cells_visit(struct bytes list, int64_t day, bool by_kind, cell_visit_fn visit, void *data)
{
    struct byte_reader reader = { .rest = list };
    struct cell cells[2] = { { .day = day }, { .day = day } };
    bool has_cell = cell_read(&reader, &cells[0], by_kind);

    for (size_t turn = 0; has_cell; turn ^= 1) {
        has_cell = cell_read(&reader, &cells[turn ^ 1], by_kind);
        cells[turn].next = has_cell ? &cells[turn ^ 1] : NULL;
        visit(&cells[turn], data);
    }
    return !reader.is_damaged;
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

static void copy_cells_before(GString *out, struct cursor *cursor, const struct cell *bound, bool by_kind)
{
    const struct bytes first = cursor->from_here;

    do
        advance(cursor, by_kind);
    while (cursor->has_cell && cell_compare(&cursor->cell, bound) < 0);
    g_string_append_len(out, first.data, (gssize)(first.length - cursor->from_here.length));
}

bool cells_add(GString *out, struct bytes first, struct bytes second, bool by_kind)
{
    struct cursor a = { .after.rest = first }, b = { .after.rest = second };

    advance(&a, by_kind);
    advance(&b, by_kind);
    while (a.has_cell && b.has_cell) {
        const int order = cell_compare(&a.cell, &b.cell);
        if (order < 0) {
            copy_cells_before(out, &a, &b.cell, by_kind);
        } else if (order > 0) {
            copy_cells_before(out, &b, &a.cell, by_kind);
        } else {
            tally_add(&a.cell.tally, &b.cell.tally, 1);
            cell_pack(out, &a.cell, by_kind);
            advance(&a, by_kind);
            advance(&b, by_kind);
        }
    }
    g_string_append_len(out, a.from_here.data, (gssize)a.from_here.length);
    g_string_append_len(out, b.from_here.data, (gssize)b.from_here.length);
    return !a.after.is_damaged && !b.after.is_damaged;
}
