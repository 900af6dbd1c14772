#include "codec/wire_batch.h"

#include "codec/proc_pack.h"
#include "codec/wire_parts.h"

#include <string.h>

/* The second has processes or an archive's histories too. An older server reads the first. */
enum { PLAIN_WIRE_BATCH = 1, FULL_WIRE_BATCH };

#define MAX_WIRE_BATCH_RECORDS 500000
#define LARGEST_NUMBER INT64_C(999999999999999999) /* as in a log */

/* What only the store may say. */
#define STORE_FIELDS (NUMBER_BIT(cost) | TEXT_BIT(billed) | NUMBER_BIT(archived))

static GString *begin_wire_batch(int64_t format)
{
    GString *out = g_string_new(NULL);

    pack_quantity(out, format);
    return out;
}

static char *end_wire_batch(GString *out)
{
    char *text = wire_encode(bytes_of(out));

    g_string_free(out, TRUE);
    return text;
}

static void pack_extras(GString *out, const batch_t *batch)
{
    g_autoptr(GString) procs = g_string_new(NULL);

    if (batch->procs)
        proc_pack(procs, batch->procs);
    pack_quantity(out, batch->is_archived);
    pack_text(out, batch->cluster);
    pack_text(out, batch->host);
    pack_bytes(out, bytes_of(procs));
    pack_quantity(out, batch->series_list->len);
    for (size_t i = 0; i < batch->series_list->len; i++) {
        struct bytes series = { g_bytes_get_data(batch->series_list->pdata[i], NULL),
                                g_bytes_get_size(batch->series_list->pdata[i]) };
        pack_bytes(out, series);
    }
}

char *wire_batch_pack(const batch_t *batch)
{
    bool has_extras = batch->procs || batch->is_archived;
    GString *out = begin_wire_batch(has_extras ? FULL_WIRE_BATCH : PLAIN_WIRE_BATCH);

    pack_text(out, batch->source);
    pack_quantity(out, batch->starts_log);
    pack_quantity(out, batch->breaks_off);
    pack_quantity(out, (int64_t)batch->skipped);
    pack_quantity(out, batch->notes->len);
    for (size_t i = 0; i < batch->notes->len; i++)
        pack_text(out, batch->notes->pdata[i]);
    if (has_extras)
        pack_extras(out, batch);
    for (size_t i = 0; i < batch->runs->len; i++) {
        const struct run *run = &g_array_index(batch->runs, struct run, i);
        pack_run(out, run, ~STORE_FIELDS);
        pack_quantity(out, (int64_t)run->line);
        pack_quantity(out, (int64_t)run->step_count);
        for (size_t step = 0; step < run->step_count; step++)
            pack_run(out, &run->steps[step], ~STORE_FIELDS);
    }
    return end_wire_batch(out);
}

char *wire_queue_pack(const snapshot_t *queue, const GArray *capacities)
{
    GString *out = begin_wire_batch(PLAIN_WIRE_BATCH);

    pack_quantity(out, queue->taken);
    pack_quantity(out, capacities ? capacities->len : 0);
    for (size_t i = 0; capacities && i < capacities->len; i++) {
        const struct capacity *capacity = &g_array_index(capacities, struct capacity, i);
        pack_quantity(out, capacity->since);
        pack_quantity(out, capacity->cores);
        pack_quantity(out, capacity->nodes);
        pack_quantity(out, capacity->gpus);
    }
    for (size_t i = 0; i < queue->jobs->len; i++) {
        const struct queued *job = snapshot_job(queue, i);
        pack_run(out, &job->run, ~STORE_FIELDS);
        pack_text(out, job->handle);
        pack_quantity(out, job->is_held);
        pack_quantity(out, job->is_marked);
        pack_quantity(out, job->priority + INT32_MAX);
    }
    return end_wire_batch(out);
}

static bool is_possible(const struct run *run, bool is_step)
{
    for (size_t i = 0; i < RUN_NUMBERS; i++)
        if (run->numbers[i] < UNKNOWN || (run->numbers[i] > LARGEST_NUMBER && i != NUMBER_INDEX(unvouched)))
            return false;
    return (is_known(run->state) || is_step) && run->state < STATE_COUNT && run->id_form <= ID_COMPONENT &&
           run->scheduler <= SCHEDULER_SWF && is_known(run->job) && is_known(run->id_form) && run->cluster &&
           MAX(run->seen, run->eligible) < LAST_TIME && !!run->step == is_step &&
           (run->id_form != ID_RANGE || run->range) && !(run_known_fields(run) & STORE_FIELDS);
}

static void take_run(struct opening *opening, struct run *run, bool is_step)
{
    run_init(run);
    need_sound(opening, unpack_run(&opening->rest, run) && is_possible(run, is_step));
    if (!opening->failure && run_find_fault(run))
        refuse_wire_batch(opening, ERROR_INPUT, run_find_fault(run));
    if (++opening->records > MAX_WIRE_BATCH_RECORDS)
        refuse_wire_batch(opening, ERROR_INPUT,
                          "there are over " G_STRINGIFY(MAX_WIRE_BATCH_RECORDS) " in one request");
}

static int64_t take_format(struct opening *opening, int64_t newest)
{
    int64_t format = take_quantity(opening, newest);

    need_sound(opening, format >= PLAIN_WIRE_BATCH);
    return format;
}

/* The kernel's records, or a block of an archive. */
static bool are_possible(const proc_list_t *procs, bool is_archived)
{
    for (size_t i = 0; i < procs->procs->len; i++) {
        const struct proc *proc = proc_at(procs, i);
        int64_t state = proc->flags & ~PROC_KERNEL_FLAGS;
        if (proc->count != 1 || state != (is_archived ? proc_at(procs, 0)->flags & PROC_LOST : 0))
            return false;
    }
    return true;
}

static void take_extras(struct opening *opening, batch_t *batch)
{
    batch->is_archived = take_quantity(opening, 1) > 0;
    const char *cluster = take_text(opening), *host = take_text(opening);
    struct bytes procs = take_bytes(opening);

    if (procs.length > 0) {
        batch_set_procs(batch, proc_unpack(procs.data, procs.length), cluster, host);
        need_sound(opening, batch->procs && *cluster && is_host_name(host) &&
                                are_possible(batch->procs, batch->is_archived));
    }
    for (size_t count = take_length(opening); count > 0 && !opening->failure; count--) {
        struct bytes series = take_bytes(opening);
        need_sound(opening, batch->is_archived);
        g_ptr_array_add(batch->series_list, g_bytes_new(series.data, series.length));
    }
}

batch_t *wire_batch_unpack(const char *wire_batch, GError **error)
{
    struct opening opening = { 0 };
    char *bytes = wire_decode(wire_batch, &opening.rest);
    int64_t format = take_format(&opening, FULL_WIRE_BATCH);
    g_autoptr(batch_t) batch = batch_new(take_text(&opening));

    g_ptr_array_add(batch->step_arrays, bytes);
    batch->starts_log = take_quantity(&opening, 1) > 0;
    batch->breaks_off = take_quantity(&opening, 1) > 0;
    int64_t skipped = take_quantity(&opening, INT32_MAX);
    batch->skipped = (size_t)MAX(skipped, 0);
    for (size_t count = take_length(&opening); count > 0 && !opening.failure; count--)
        batch_add_note(batch, take_text(&opening));
    if (format == FULL_WIRE_BATCH)
        take_extras(&opening, batch);
    while (opening.rest.length > 0) {
        struct run run;
        take_run(&opening, &run, false);
        run.line = (size_t)take_quantity(&opening, LARGEST_NUMBER);
        run.step_count = take_length(&opening);
        need_sound(&opening, run.step_count <= MAX_WIRE_BATCH_RECORDS);
        if (run.step_count > 0 && !opening.failure)
            g_ptr_array_add(batch->step_arrays, run.steps = g_new(struct run, run.step_count));
        for (size_t i = 0; i < run.step_count && !opening.failure; i++)
            take_run(&opening, &run.steps[i], true);
        g_array_append_val(batch->runs, run);
    }
    return end_opening(&opening, error) ? g_steal_pointer(&batch) : NULL;
}

snapshot_t *wire_queue_unpack(const char *wire_batch, const char *cluster, GArray *capacities, GError **error)
{
    struct opening opening = { 0 };
    G_GNUC_UNUSED g_autofree char *bytes = wire_decode(wire_batch, &opening.rest);
    g_autoptr(snapshot_t) queue = snapshot_new(cluster);

    take_format(&opening, PLAIN_WIRE_BATCH);
    queue->taken = take_quantity(&opening, LAST_TIME - 1);
    need_sound(&opening, queue->taken > 0);
    for (size_t count = take_length(&opening); count > 0 && !opening.failure; count--) {
        struct capacity capacity = { .since = take_quantity(&opening, LAST_TIME) };
        capacity.cores = take_quantity(&opening, INT32_MAX);
        capacity.nodes = take_quantity(&opening, INT32_MAX);
        capacity.gpus = take_quantity(&opening, INT32_MAX);
        if (capacities)
            g_array_append_val(capacities, capacity);
    }
    while (opening.rest.length > 0) {
        struct queued job = { 0 };
        take_run(&opening, &job.run, false);
        need_sound(&opening, job.run.state >= STATE_PENDING && job.run.state <= STATE_SUSPENDED);
        job.handle = take_text(&opening);
        job.is_held = take_quantity(&opening, 1) > 0;
        job.is_marked = take_quantity(&opening, 1) > 0;
        job.priority = take_quantity(&opening, UINT32_MAX) - INT32_MAX;
        if (!opening.failure)
            snapshot_add(queue, &job);
    }
    return end_opening(&opening, error) ? g_steal_pointer(&queue) : NULL;
}
