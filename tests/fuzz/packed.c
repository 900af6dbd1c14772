/* Takes the input for each of our packed forms: parcels, archives, job histories, runs and sums. */
#include "fuzz.h"

#include "codec/archive.h"
#include "codec/job_series_pack.h"
#include "codec/wire_batch.h"
#include "codec/wire_parts.h"
#include "support/history.h"

#define START 1767268800

static void add_parcel_seed(const char *name, char *parcel)
{
    struct bytes bytes;
    G_GNUC_UNUSED g_autofree char *owner = parcel_decode(parcel, &bytes);

    add_seed(name, bytes.data, bytes.length);
    g_free(parcel);
}

static GString *sound_track(void)
{
    g_autoptr(track_t) track = track_new(NULL);
    g_autoptr(sample_t) sample = shape_new(&sample_shape);
    struct gpu_sample *gpu = shape_new(&gpu_sample_shape);
    GString *bytes = g_string_new(NULL);

    for (size_t i = 0; i < TRACK_TEXTS; i++)
        set_text(&track->texts[i], "c");
    track->scheduler = SCHEDULER_SLURM;
    track->job = 12;
    track->interval_ms = 10000;
    set_text(&gpu->uuid, "GPU-aa");
    set_text(&sample->source, "proc");
    gpu->util_permille = sample->millicores = sample->mem_bytes = sample->processes = 900;
    g_ptr_array_add(sample->gpus, gpu);
    for (int64_t i = 0; i < 3; i++)
        track_add_sample(track, (START + 10 * i) * INT64_C(1000), sample);
    pack_track(bytes, track);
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
    g_autoptr(GString) track = sound_track();
    g_autoptr(snapshot_t) queue = snapshot_new("c");
    g_autoptr(batch_t) batch = batch_new("seed");
    struct run run = sound_run();

    add_seed("track", track->str, track->len);
    queue->taken = START + 60;
    snapshot_add(queue, &(struct queued){ run, "12" });
    add_parcel_seed("queue", parcel_of_queue(queue, NULL));
    run.state = STATE_COMPLETED;
    run.end = START + 60;
    batch->starts_log = true;
    batch_add(batch, &run);
    run.step = "batch";
    batch_add(batch, &run);
    add_parcel_seed("batch", parcel_of_batch(batch));
    batch->is_archived = true;
    g_ptr_array_add(batch->tracks, g_bytes_new(track->str, track->len));
    add_parcel_seed("expired", parcel_of_batch(batch));
    g_autoptr(GString) archive = archive_part(batch, true, NULL);
    add_seed("archive", archive->str, archive->len);
    return 0;
}

static void try_track(struct bytes bytes)
{
    g_autoptr(track_t) track = unpack_track(&bytes);
    g_autoptr(GString) again = g_string_new(NULL);

    if (!track)
        return;
    pack_track(again, track);
    g_autoptr(track_t) copy = unpack_track(&(struct bytes){ again->str, again->len });
    g_assert_nonnull(copy);
    track_compact(track);
    track_clip(track, track->first_ms + 1, track->last_ms - 1);
    for (enum metric metric = 0; metric < METRICS; metric++)
        g_assert_cmpint(track_overall(track, metric), >=, UNKNOWN);
    for (size_t i = 0; i < track->gpus->len; i++)
        track_gpu_permille(track, track_gpu(track, i));
}

static void try_stored(struct bytes bytes)
{
    struct bytes copy = bytes;
    struct tally tally = { 0 };
    struct run run;

    run_init(&run);
    unpack_run(&bytes, &run);
    unpack_tally(&copy, &tally);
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
    g_autofree char *parcel = parcel_encode(bytes);
    g_autoptr(batch_t) batch = parcel_open_batch(parcel, NULL);

    try_track(bytes);
    try_stored(bytes);
    try_archive(data, size);
    snapshot_free(parcel_open_queue(parcel, "c", NULL, NULL));
    /* The store is slow, so most batches stop short of it. */
    if (batch && g_str_hash(parcel) % 8 == 0)
        try_import(g_steal_pointer(&batch));
    return 0;
}
