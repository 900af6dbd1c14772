/* Takes the input for each of our packed forms: wire batches, archives, job series, runs and sums. */
#include "fuzz.h"

#include "codec/job_series_pack.h"
#include "codec/pack.h"
#include "codec/tally_pack.h"
#include "codec/wire_batch.h"
#include "codec/wire_parts.h"
#include "features/import/archive.h"
#include "store/store.h"
#include "support/history.h"

#define START 1767268800

static void add_wire_batch_seed(const char *name, char *wire_batch)
{
    struct bytes bytes;
    G_GNUC_UNUSED g_autofree char *owner = wire_decode(wire_batch, &bytes);

    add_seed(name, bytes.data, bytes.length);
    g_free(wire_batch);
}

static GString *sound_series(void)
{
    g_autoptr(job_series_t) series = job_series_new(NULL);
    g_autoptr(sample_t) sample = shape_new(&sample_shape);
    struct gpu_sample *gpu = shape_new(&gpu_sample_shape);
    GString *bytes = g_string_new(NULL);

    for (size_t i = 0; i < SERIES_TEXTS; i++)
        set_text(&series->texts[i], "c");
    series->scheduler = SCHEDULER_SLURM;
    series->job = 12;
    series->interval_ms = 10000;
    set_text(&gpu->uuid, "GPU-aa");
    set_text(&sample->source, "proc");
    gpu->util_permille = sample->millicores = sample->mem_bytes = sample->processes = 900;
    g_ptr_array_add(sample->gpus, gpu);
    for (int64_t i = 0; i < 3; i++)
        job_series_add_sample(series, (START + 10 * i) * INT64_C(1000), sample);
    pack_job_series(bytes, series);
    return bytes;
}

static struct run sound_run(void)
{
    struct run run;

    run_init(&run);
    run.scheduler = SCHEDULER_SLURM;
    run.id_form = ID_PLAIN;
    run.cluster = run.user = run.account = run.name = "c";
    run.job = run.cores = run.nodes = run.gpus = run.memory = 12;
    run.submit = run.start = START;
    run.elapsed = run.limit = 60000;
    run.state = STATE_RUNNING;
    return run;
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
    g_autoptr(GString) series = sound_series();
    g_autoptr(snapshot_t) queue = snapshot_new("c");
    g_autoptr(batch_t) batch = batch_new("seed");
    struct run run = sound_run();

    add_seed("series", series->str, series->len);
    queue->taken = START + 60;
    snapshot_add(queue, &(struct queued){ .run = run, .handle = "12" });
    add_wire_batch_seed("queue", wire_queue_pack(queue, NULL));
    run.state = STATE_COMPLETED;
    run.end = START + 60;
    batch->starts_log = true;
    batch_add(batch, &run);
    run.step = "batch";
    batch_add(batch, &run);
    add_wire_batch_seed("batch", wire_batch_pack(batch));
    batch->is_archived = true;
    g_ptr_array_add(batch->series_list, g_bytes_new(series->str, series->len));
    add_wire_batch_seed("expired", wire_batch_pack(batch));
    g_autoptr(GString) archive = archive_part(batch, true, NULL);
    add_seed("archive", archive->str, archive->len);
    return 0;
}

static void try_series(struct bytes bytes)
{
    g_autoptr(job_series_t) series = bytes_read_job_series(&(struct byte_reader){ .rest = bytes });
    g_autoptr(GString) again = g_string_new(NULL);

    if (!series)
        return;
    pack_job_series(again, series);
    g_autoptr(job_series_t) copy = bytes_read_job_series(&(struct byte_reader){ .rest = bytes_of(again) });
    g_assert_nonnull(copy);
    job_series_compact(series);
    job_series_clip(series, series->first_ms + 1, series->last_ms - 1);
    for (enum metric metric = 0; metric < METRICS; metric++)
        g_assert_cmpint(job_series_overall(series, metric), >=, UNKNOWN);
    for (size_t i = 0; i < series->gpus->len; i++)
        job_series_gpu_permille(series, series_gpu(series, i));
}

static void try_stored(struct bytes bytes)
{
    struct tally tally = { 0 };
    struct run run;

    run_init(&run);
    bytes_read_run(&(struct byte_reader){ .rest = bytes }, &run);
    bytes_read_tally(&(struct byte_reader){ .rest = bytes }, &tally);
}

static void try_archive(const uint8_t *data, size_t size)
{
    g_autoptr(input_t) input = input_from_memory(data, size, NULL);

    if (input && archive_recognises(input))
        for (batch_t *batch; (batch = archive_next(input, NULL));)
            batch_free(batch);
}

/* What the server accepts, it must also store, list and sum. It frees the batch. */
static void try_import(batch_t *batch)
{
    g_autoptr(store_t) store = store_open_scratch(NULL);
    GQueue batches = G_QUEUE_INIT;

    g_queue_push_tail(&batches, batch);
    table_free(import_batches(store, &batches, true));
    g_free(ask_csv(store, "jobs", "fields=all"));
    table_free(ask(store, NULL, "report", "by=user,year", NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct bytes bytes = { size ? (const char *)data : "", size };
    g_autofree char *wire_batch = wire_encode(bytes);
    g_autoptr(batch_t) batch = wire_batch_unpack(wire_batch, NULL);

    try_series(bytes);
    try_stored(bytes);
    try_archive(data, size);
    snapshot_free(wire_queue_unpack(wire_batch, "c", NULL, NULL));
    /* The store is slow, so most batches stop short of it. */
    if (batch && g_str_hash(wire_batch) % 8 == 0)
        try_import(g_steal_pointer(&batch));
    return 0;
}
