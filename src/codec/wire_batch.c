#include "codec/wire_batch.h"

#include "codec/pack.h"
#include "codec/proc_pack.h"
#include "codec/wire_parts.h"
#include "model/run_resources.h"
#include "model/tally.h"

/* The second format also has processes or an archive's job series. It is written only where those are. */
enum { PLAIN_WIRE_BATCH = 1, FULL_WIRE_BATCH };

#define MAX_WIRE_BATCH_RECORDS 500000
#define LARGEST_NUMBER INT64_C(999999999999999999) /* as in a log */

/* What only the store may say. */
#define STORE_FIELDS (NUMBER_BIT(cost) | TEXT_BIT(billed) | NUMBER_BIT(archived) | PRICED_FIELDS)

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
        struct bytes series;
        series.data = g_bytes_get_data(batch->series_list->pdata[i], &series.length);
        pack_bytes(out, series);
    }
}

/* Returns the set of the run's numbers that are too large to be true. */
static fields_t absurd_fields(const struct run *run)
{
    fields_t fields = NO_FIELDS;

    for (size_t i = 0; i < RUN_NUMBERS; i++)
        if (run->numbers[i] > LARGEST_NUMBER)
            fields |= field_bit(i);
    return fields;
}

/* Anybody can request an absurd size, and that must not get all the records beside it refused. */
static fields_t fields_to_send(const struct run *run)
{
    return ~(STORE_FIELDS | absurd_fields(run));
}

/* An archive must not lose a stored value in silence, so it keeps even an absurd one. */
static void pack_record(GString *out, const batch_t *batch, const struct run *record)
{
    pack_run(out, record, batch->is_archived ? ~STORE_FIELDS : fields_to_send(record));
}

char *wire_batch_pack(const batch_t *batch)
{
    bool has_extras = batch->procs || batch->is_archived;
    g_autoptr(GString) out = g_string_new(NULL);

    pack_quantity(out, has_extras ? FULL_WIRE_BATCH : PLAIN_WIRE_BATCH);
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
        pack_record(out, batch, run);
        pack_quantity(out, (int64_t)run->line);
        pack_quantity(out, (int64_t)run->step_count);
        for (size_t step = 0; step < run->step_count; step++)
            pack_record(out, batch, &run->steps[step]);
    }
    return wire_encode(bytes_of(out));
}

/* The bits of a queued job's holds. */
enum { IS_HELD = 1, HAS_HELD_TASKS = 2 };

/* In the second format of a queue, capacities have partitions and resources. Only they need it. */
enum { PLAIN_WIRE_QUEUE = 1, WIRE_QUEUE_WITH_RESOURCES };

static void pack_capacity(GString *out, const struct capacity *capacity)
{
    pack_quantity(out, capacity->since);
    pack_quantity(out, capacity->cores);
    pack_quantity(out, capacity->nodes);
    pack_quantity(out, capacity->gpus);
    pack_quantity(out, capacity->node_cores);
    pack_quantity(out, capacity->is_partial);
    pack_text(out, capacity->partition ? capacity->partition : "");
    pack_text(out, capacity->resources ? capacity->resources : "");
}

char *wire_queue_pack(const snapshot_t *queue, const GArray *capacities)
{
    g_autoptr(GString) out = g_string_new(NULL);
    size_t capacity_count = capacities ? capacities->len : 0;

    pack_quantity(out, capacity_count > 0 ? WIRE_QUEUE_WITH_RESOURCES : PLAIN_WIRE_QUEUE);
    pack_quantity(out, queue->taken);
    pack_quantity(out, (int64_t)capacity_count);
    for (size_t i = 0; i < capacity_count; i++)
        pack_capacity(out, &g_array_index(capacities, struct capacity, i));
    for (size_t i = 0; i < queue->jobs->len; i++) {
        const struct queued *job = snapshot_job(queue, i);
        pack_run(out, &job->run, fields_to_send(&job->run));
        pack_text(out, job->handle);
        pack_quantity(out, (job->is_held ? IS_HELD : 0) | (job->held_tasks ? HAS_HELD_TASKS : 0));
        if (job->held_tasks)
            pack_text(out, job->held_tasks);
        pack_quantity(out, job->is_marked);
        pack_quantity(out, job->priority + INT32_MAX); /* It may be below zero. */
    }
    return wire_encode(bytes_of(out));
}

struct unpacking {
    struct byte_reader reader;
    size_t records, max_records; /* runs and steps */
    const char *fault;           /* why a record was refused, where there is more to say than "damaged" */
};

static bool is_possible(const struct run *run, bool is_step)
{
    for (size_t i = 0; i < RUN_NUMBERS; i++)
        if (run->numbers[i] < UNKNOWN)
            return false;
    if (any_field(absurd_fields(run)) || !run_resources_are_valid(run))
        return false;
    if (!run->cluster || !is_known(run->job) || !is_known(run->id_form) || run->id_form > ID_COMPONENT)
        return false;
    if ((run->id_form == ID_RANGE && !run->range) || (run->step != NULL) != is_step)
        return false;
    if (run->state >= STATE_COUNT || (!is_known(run->state) && !is_step))
        return false;
    if (is_known(run->scheduler) && !scheduler_kind_has_logs(run->scheduler))
        return false;
    return MAX(run->seen, run->eligible) < LAST_TIME && !any_field(run_known_among(run, STORE_FIELDS));
}

static void read_record(struct unpacking *unpacking, struct run *run, bool is_step)
{
    struct byte_reader *reader = &unpacking->reader;

    run_init(run);
    bytes_read_run(reader, run);
    bytes_require(reader, is_possible(run, is_step));
    if (reader->is_damaged)
        return;
    unpacking->records++;
    unpacking->fault = run_find_fault(run);
    if (!unpacking->fault && unpacking->records > unpacking->max_records)
        unpacking->fault = "there are over " G_STRINGIFY(MAX_WIRE_BATCH_RECORDS) " in one request";
    bytes_require(reader, !unpacking->fault);
}

static bool read_flag(struct byte_reader *reader)
{
    return bytes_read_quantity(reader, 1) > 0;
}

/* They must be single processes that have ended. An archive's block may also be wholly of lost ones. */
static bool are_possible(const proc_list_t *procs, bool is_archived)
{
    for (size_t i = 0; i < procs->procs->len; i++) {
        const struct proc *proc = proc_at(procs, i);
        int64_t expected_state = is_archived ? proc_at(procs, 0)->flags & PROC_LOST : 0;
        if (proc->count != 1 || (proc->flags & ~PROC_KERNEL_FLAGS) != expected_state)
            return false;
    }
    return true;
}

static void read_extras(struct byte_reader *reader, batch_t *batch)
{
    batch->is_archived = read_flag(reader);
    const char *cluster = bytes_read_text(reader);
    const char *host = bytes_read_text(reader);
    struct bytes procs = bytes_read_counted(reader);

    if (procs.length > 0) {
        batch_set_procs(batch, proc_unpack(procs.data, procs.length), cluster, host);
        bytes_require(reader, *cluster && is_host_name(host));
        bytes_require(reader, batch->procs && are_possible(batch->procs, batch->is_archived));
    }
    for (size_t count = bytes_read_count(reader); count > 0 && !reader->is_damaged; count--) {
        struct bytes series = bytes_read_counted(reader);
        bytes_require(reader, batch->is_archived);
        g_ptr_array_add(batch->series_list, g_bytes_new(series.data, series.length));
    }
}

static void read_run_with_steps(struct unpacking *unpacking, batch_t *batch)
{
    struct byte_reader *reader = &unpacking->reader;
    struct run run;

    read_record(unpacking, &run, false);
    run.line = (size_t)bytes_read_quantity(reader, LARGEST_NUMBER);
    run.step_count = bytes_read_count(reader);
    bytes_require(reader, run.step_count <= unpacking->max_records);
    if (reader->is_damaged)
        return;
    if (run.step_count > 0) {
        run.steps = g_new(struct run, run.step_count);
        g_ptr_array_add(batch->owned_memory, run.steps);
    }
    for (size_t i = 0; i < run.step_count && !reader->is_damaged; i++)
        read_record(unpacking, &run.steps[i], true);
    g_array_append_val(batch->runs, run);
}

static batch_t *unpack_batch(const char *text, size_t max_records, GError **error)
{
    struct unpacking unpacking = { .max_records = max_records };
    struct byte_reader *reader = &unpacking.reader;
    char *decoded = wire_decode(text, &reader->rest);

    int64_t format = bytes_read_quantity(reader, FULL_WIRE_BATCH);
    bytes_require(reader, format >= PLAIN_WIRE_BATCH);
    g_autoptr(batch_t) batch = batch_new(bytes_read_text(reader));
    g_ptr_array_add(batch->owned_memory, decoded); /* The records' texts point into it. */

    batch->starts_log = read_flag(reader);
    batch->breaks_off = read_flag(reader);
    int64_t skipped = bytes_read_quantity(reader, INT32_MAX);
    batch->skipped = (size_t)MAX(skipped, 0);
    for (size_t count = bytes_read_count(reader); count > 0 && !reader->is_damaged; count--)
        batch_add_note(batch, bytes_read_text(reader));
    if (format == FULL_WIRE_BATCH)
        read_extras(reader, batch);
    while (reader->rest.length > 0)
        read_run_with_steps(&unpacking, batch);
    return wire_check(reader, unpacking.fault, error) ? g_steal_pointer(&batch) : NULL;
}

/* Its texts point into the reader's bytes. */
static struct capacity read_capacity(struct byte_reader *reader, int64_t format)
{
    struct capacity capacity = capacity_unknown(NULL, bytes_read_quantity(reader, LAST_TIME));
    struct resources list;

    capacity.cores = bytes_read_quantity(reader, INT32_MAX);
    capacity.nodes = bytes_read_quantity(reader, INT32_MAX);
    capacity.gpus = bytes_read_quantity(reader, INT32_MAX);
    /* A sender that knows of no resources must not wipe out those that are stored. */
    capacity.is_partial = true;
    if (format == PLAIN_WIRE_QUEUE)
        return capacity;
    capacity.node_cores = bytes_read_quantity(reader, INT32_MAX);
    capacity.is_partial = read_flag(reader);
    const char *partition = bytes_read_text(reader);
    capacity.partition = *partition ? partition : NULL;
    capacity.resources = bytes_read_text(reader);
    resources_clear(&list);
    bytes_require(reader, resources_parse(&list, capacity.resources));
    return capacity;
}

static snapshot_t *unpack_queue(const char *text, size_t max_records, const char *cluster, GArray *capacities,
                                GError **error)
{
    struct unpacking unpacking = { .max_records = max_records };
    struct byte_reader *reader = &unpacking.reader;
    G_GNUC_UNUSED g_autofree char *decoded = wire_decode(text, &reader->rest);
    g_autoptr(snapshot_t) queue = snapshot_new(cluster);

    int64_t format = bytes_read_quantity(reader, WIRE_QUEUE_WITH_RESOURCES);
    queue->taken = bytes_read_quantity(reader, LAST_TIME - 1);
    bytes_require(reader, format >= PLAIN_WIRE_QUEUE && queue->taken > 0);
    for (size_t count = bytes_read_count(reader); count > 0 && !reader->is_damaged; count--) {
        const struct capacity capacity = read_capacity(reader, format);
        if (capacities)
            capacities_add(capacities, &capacity);
    }
    while (reader->rest.length > 0) {
        struct queued job = { 0 };
        read_record(&unpacking, &job.run, false);
        bytes_require(reader, job.run.state >= STATE_PENDING && job.run.state <= STATE_SUSPENDED);
        job.handle = bytes_read_text(reader);
        int64_t holds = bytes_read_quantity(reader, IS_HELD | HAS_HELD_TASKS);
        bytes_require(reader, is_known(holds));
        job.is_held = holds & IS_HELD;
        job.held_tasks = holds & HAS_HELD_TASKS ? bytes_read_text(reader) : NULL;
        job.is_marked = read_flag(reader);
        job.priority = bytes_read_quantity(reader, UINT32_MAX) - INT32_MAX;
        if (!reader->is_damaged)
            snapshot_add(queue, &job);
    }
    return wire_check(reader, unpacking.fault, error) ? g_steal_pointer(&queue) : NULL;
}

batch_t *wire_batch_unpack(const char *text, GError **error)
{
    return unpack_batch(text, MAX_WIRE_BATCH_RECORDS, error);
}

batch_t *wire_batch_unpack_own(const char *text, GError **error)
{
    return unpack_batch(text, SIZE_MAX, error);
}

snapshot_t *wire_queue_unpack(const char *text, const char *cluster, GArray *capacities, GError **error)
{
    return unpack_queue(text, MAX_WIRE_BATCH_RECORDS, cluster, capacities, error);
}

snapshot_t *wire_queue_unpack_own(const char *text, const char *cluster, GArray *capacities, GError **error)
{
    return unpack_queue(text, SIZE_MAX, cluster, capacities, error);
}
