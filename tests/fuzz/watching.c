/* Takes the input for a recording and for what probes write, and draws what comes of each. */
#include "fuzz.h"

#include "probe/protocol.h"
#include "watch/job_text.h"
#include "watch/page.h"
#include "watch/recording.h"

static void draw(const timeline_t *timeline)
{
    g_autoptr(job_view_t) view = job_view_of_job(timeline, oslo());

    for (enum node_order order = 0; order < NODE_ORDERS; order++)
        job_view_sort(view, order);
    job_text_print(view, oslo());
    g_autofree char *state = page_state(view, NULL);
    g_assert_nonnull(state);
}

static timeline_t *timeline_of_one_node(void)
{
    struct job *job = job_new("slurm");
    struct allocation *allocation = job_add_allocation(job, "n1", "12");

    set_text(&job->id, "12");
    set_text(&job->state, JOB_RUNNING);
    job->nodes = job->cores = job->gpus = allocation->cores = allocation->gpus = 1;
    job->start = job->as_of_ms = 0;
    job->elapsed_ms = job->limit_ms = HOUR * 1000;
    return timeline_new(job);
}

static void try_messages(char *text)
{
    g_autoptr(GHashTable) pieces = protocol_pieces_new();
    g_autoptr(timeline_t) timeline = timeline_of_one_node();

    for (int64_t time_ms = 0; text; time_ms += MINUTE * 1000) {
        struct probe_message message = protocol_read(strsep(&text, "\n"), pieces);
        if (message.kind != MESSAGE_SAMPLE)
            continue;
        struct frame *frame = shape_new(&frame_shape);
        frame->time_ms = time_ms;
        g_ptr_array_add(frame->samples, message.sample);
        g_assert_true(timeline_add(timeline, frame));
    }
    if (timeline->frames > 0)
        draw(timeline);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    struct recording_damage damage = { 0 };
    g_autoptr(timeline_t) recorded = recording_load(as_file(data, size), LAST_TIME, &damage, NULL);

    if (recorded)
        draw(recorded);
    try_messages(text);
    return 0;
}
