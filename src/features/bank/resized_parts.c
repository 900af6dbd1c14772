#include "features/bank/resized_parts.h"

#include "features/bank/pending_match.h"
#include "model/match.h"
#include "store/runs.h"

struct search {
    const struct run *run;
    GArray *parts;
};

static void gather(const struct stored_run *stored, void *data)
{
    const struct search *search = data;
    const struct run *run = &stored->run;

    if (!run_has_ended(run) || !run_is_part(run) || !match_id(run, search->run) ||
        !texts_are_same(run->cluster, search->run->cluster) ||
        attempt_start(run) != attempt_start(search->run))
        return;
    struct resized_part part = { .id = stored->id,
                                 .span = run_span(run),
                                 .is_last = run->state != STATE_RESIZING };
    g_array_append_val(search->parts, part);
}

static int compare_ends(const void *first, const void *second)
{
    const struct resized_part *a = first, *b = second;

    return compare_integers(a->span.until, b->span.until);
}

GArray *resized_parts_find(books_t *books, const struct run *run)
{
    struct run_query query = { { UNKNOWN, UNKNOWN }, .job = run->job };
    struct search search = { .run = run, .parts = g_array_new(FALSE, FALSE, sizeof(struct resized_part)) };

    runs_read(books->store, &query, gather, &search);
    g_array_sort(search.parts, compare_ends);
    return search.parts;
}
