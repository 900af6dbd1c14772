#include "features/import/intake_parts.h"

#include "model/resize.h"

bool intake_meets_parts(const struct intake *intake, const struct run *record)
{
    for (size_t i = 0; i < intake->found->len; i++)
        if (run_is_part(&intake_found(intake, i)->run))
            return true;
    return run_is_part(record) || resize_shows_later_part(record);
}

/* Of two that end together, the one that was resized came first. */
static int compare_ends(const void *first, const void *second)
{
    const struct run *a = &(*(const struct stored_run *const *)first)->run;
    const struct run *b = &(*(const struct stored_run *const *)second)->run;
    const int64_t end_a = run_span(a).until, end_b = run_span(b).until;

    if (end_a != end_b)
        return compare_integers(end_a, end_b);
    return (b->state == STATE_RESIZING) - (a->state == STATE_RESIZING);
}

/* Returns the found runs that have the record's id and may be parts, in the order of their ends. */
static GPtrArray *runs_in_order(const struct intake *intake, const struct run *record)
{
    GPtrArray *runs = g_ptr_array_new();

    for (size_t i = 0; i < intake->found->len; i++) {
        struct stored_run *stored = &g_array_index(intake->found, struct stored_run, i);
        if (stored->run.state != STATE_STEPS_ONLY && stored->run.start != NEVER &&
            intake_has_same_id(record, stored))
            g_ptr_array_add(runs, stored);
    }
    g_ptr_array_sort(runs, compare_ends);
    return runs;
}

void intake_place_part(const struct intake *intake, struct run *record)
{
    g_autoptr(GPtrArray) runs = runs_in_order(intake, record);

    resize_forget_false_start(record);
    for (size_t i = 0; i < runs->len; i++)
        resize_place_after(record, &((const struct stored_run *)runs->pdata[i])->run);
}

/*
 * Takes the parts of one attempt as they are stored (struct stored_run *) and as they should be (struct run).
 * Saves those that have changed, and empties both arrays.
 */
static void save_chain(struct intake *intake, GPtrArray *stored_parts, GArray *chain)
{
    struct run *parts = (struct run *)chain->data;

    if (chain->len > 0 && run_is_part(&parts[0])) {
        g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
        for (size_t i = 0; i < chain->len; i++) {
            GArray *own = g_array_new(FALSE, FALSE, sizeof(struct run));
            g_ptr_array_add(steps, own);
            runs_unpack_steps(intake->store, stored_parts->pdata[i], own);
            parts[i].steps = (struct run *)own->data;
            parts[i].step_count = own->len;
        }
        if (intake->has_found_all) {
            resize_complete_parts(parts, chain->len);
            resize_share_totals(parts, chain->len);
        }
        for (size_t i = 0; i < chain->len; i++) {
            const struct stored_run *stored = stored_parts->pdata[i];
            if (!run_is_same(&stored->run, &parts[i]))
                intake_save(intake, stored, &parts[i], steps->pdata[i]);
        }
    }
    g_ptr_array_set_size(stored_parts, 0);
    g_array_set_size(chain, 0);
}

void intake_correct_parts(struct intake *intake, const struct run *record)
{
    g_autoptr(GPtrArray) runs = runs_in_order(intake, record);

    for (size_t i = 0; i < runs->len; i++) {
        const struct stored_run *stored = runs->pdata[i];
        struct run run = stored->run;
        GArray *steps = g_array_set_size(intake->steps, 0);
        if (resize_empty_joined_run(&run) || resize_empty_forged_part(&run, record)) {
            intake_save(intake, stored, &run, steps);
        } else if (resize_learn_state(&run, record)) {
            runs_unpack_steps(intake->store, stored, steps);
            intake_save(intake, stored, &run, steps);
        }
    }
}

void intake_settle_parts(struct intake *intake, const struct run *record)
{
    g_autoptr(GPtrArray) runs = runs_in_order(intake, record), stored_parts = g_ptr_array_new();
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct run));

    for (size_t i = 0; i < runs->len; i++) {
        struct run run = ((const struct stored_run *)runs->pdata[i])->run;
        resize_forget_false_start(&run);
        bool continues_chain = false;
        if (parts->len > 0) {
            struct run *last = &g_array_index(parts, struct run, parts->len - 1);
            resize_pass_size_back(last, &run);
            continues_chain = resize_place_after(&run, last);
        }
        if (!continues_chain) {
            save_chain(intake, stored_parts, parts);
            resize_guess_start(&run);
        }
        g_ptr_array_add(stored_parts, runs->pdata[i]);
        g_array_append_val(parts, run);
    }
    save_chain(intake, stored_parts, parts);
    /* The totals need all the parts, and going through thousands for each record would be quadratic. */
    if (!intake->has_found_all) {
        struct run *copy = g_new(struct run, 1);
        *copy = *record;
        g_hash_table_insert(intake->unsettled, intake_job_key(record), copy);
    }
}

void intake_settle_deferred_parts(struct intake *intake)
{
    GHashTableIter each;
    const struct run *record;

    intake->has_found_all = true;
    g_hash_table_iter_init(&each, intake->unsettled);
    while (g_hash_table_iter_next(&each, NULL, (void **)&record)) {
        runs_find_by_id(intake->store, record, intake->found);
        intake_settle_parts(intake, record);
    }
    g_hash_table_remove_all(intake->unsettled);
}
