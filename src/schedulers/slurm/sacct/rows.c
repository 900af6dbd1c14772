#include "schedulers/slurm/sacct/rows.h"

#include "logs/wall_times.h"
#include "schedulers/slurm/sacct/row.h"

#include <string.h>

#define MAX_WAITING_BYTES ((size_t)(256 * MIB))

/* A step with a process that is stuck ends some time after its job. */
#define STEP_OVERRUN (30 * MINUTE)

#define TIME_ADVICE "export with SLURM_TIME_FORMAT unset or set to %%s"

static bool has(const struct sacct_rows *rows, const char *name)
{
    return sacct_layout_find(&rows->layout, name) < rows->layout.count;
}

void sacct_rows_begin(struct sacct_rows *rows)
{
    rows->last_job = UNKNOWN;
    if (!has(rows, "State") && !has(rows, "End"))
        reading_warn(rows->reading, "there is no State or End column, so every job is taken to have ended");
    if (!has(rows, "JobID") && !has(rows, "JobIDRaw"))
        reading_warn(rows->reading, "there is no JobID column, so every row %sis taken to be a job",
                     has(rows, "User") ? "with a user " : "");
}

/* sacct leaves all of these empty in a step's row. */
static bool has_owner(const struct run *record)
{
    return record->user || record->partition || record->qos || record->group || is_known(record->uid);
}

static bool is_ownerless(const struct sacct_rows *rows, const struct run *record)
{
    return !has_owner(record) && (has(rows, "User") || has(rows, "Partition"));
}

/* A tool that holds ids as numbers writes job 12 and step 12.0 alike: both as 12, or both as 12.0. */
static bool tell_job_from_step(struct sacct_rows *rows, struct run *record)
{
    bool is_below_job = record->job == rows->last_job && record->task == rows->last_task;

    if (record->step) {
        if (!rows->has_whole_ids && strcmp(record->step, "0") == 0 && has_owner(record) &&
            !(is_below_job && g_strcmp0(record->user, "nan") == 0))
            record->step = NULL;
        return true;
    }
    if (!rows->layout.from_spreadsheet || !is_ownerless(rows, record)) {
        rows->has_whole_ids = true;
        return true;
    }
    if (!is_below_job)
        reading_skip(rows->reading,
                     "ambiguous: it has no user, so it may be a step whose \".0\" a spreadsheet dropped");
    record->step = "0";
    return is_below_job;
}

/* No other attempt starts while the job runs. With no start, the row has to fit the job in other ways. */
static bool lies_within(const struct ended_job *job, const struct run *record)
{
    const int64_t job_end = is_known(job->end) ? job->end : job->start + job->run_time / 1000;

    if (run_has_started(record) && is_known(job->start))
        return record->start >= job->start && record->start <= job_end;
    if (record->start == NEVER || record->state == STATE_REQUEUED || record->state == STATE_PREEMPTED)
        return false;
    if (!is_known(job->run_time))
        return record->end <= job->end + STEP_OVERRUN;
    if (is_known(record->end) &&
        (record->end > job->end + STEP_OVERRUN || record->end < job->end - job->run_time / 1000))
        return false;
    return run_time(record) <= job->run_time + STEP_OVERRUN * 1000;
}

/* With no User or Partition, a step whose ".0" a spreadsheet dropped shows only by lying within its job. */
static void tell_bare_step(struct sacct_rows *rows, struct run *record)
{
    const struct ended_job *job = &rows->last_ended;

    if (!rows->may_have_bare_step || record->step || record->job != rows->last_job ||
        record->task != rows->last_task || has_owner(record))
        return;
    if (!texts_are_same(record->cluster, job->cluster) ||
        (record->account && !texts_are_same(record->account, job->account)))
        return;
    if (lies_within(job, record))
        record->step = "0";
    rows->may_have_bare_step = false;
    if (!run_has_started(record) && !is_known(record->end))
        reading_warn(rows->reading,
                     "it repeats the id above and has no user or times; such rows are taken for steps whose "
                     "\".0\" a spreadsheet dropped, unless they were requeued or far outlast the job; export "
                     "User too");
}

static void remember_job(struct sacct_rows *rows, const struct row *row)
{
    const struct run *job = &row->record;

    rows->last_job = job->job;
    rows->last_task = job->task;
    rows->may_have_bare_step = rows->layout.from_spreadsheet && row->state && run_has_ended(job) &&
                               job->state < STATE_SPECIAL_EXIT && job->start != NEVER && !has(rows, "User") &&
                               !has(rows, "Partition");
    if (rows->may_have_bare_step)
        rows->last_ended = (struct ended_job){ g_intern_string(job->cluster), g_intern_string(job->account),
                                               job->start, job->end, run_time(job) };
}

static bool settle_id(struct sacct_rows *rows, struct row *row)
{
    struct run *record = &row->record;

    if (!is_known(record->job) && is_known(row->raw.job)) {
        record->job = row->raw.job;
        record->step = row->raw.step;
        record->id_form = ID_RAW_ONLY;
    }
    record->raw_id = row->raw.job;
    if (is_known(record->job))
        return tell_job_from_step(rows, record);
    if (has(rows, "JobID") || has(rows, "JobIDRaw")) {
        reading_skip(rows->reading, "its JobID is empty");
        return false;
    }
    record->id_form = ID_NONE;
    record->job = (int64_t)rows->reading->line;
    return !is_ownerless(rows, record) || !is_known(rows->last_job);
}

/* R and pandas leave the time out at midnight, whereas SLURM_TIME_FORMAT=%F always does. */
static bool are_midnights(const struct sacct_rows *rows, const struct row *row)
{
    const struct run *record = &row->record;

    return rows->has_clocks || (run_has_started(record) && record->elapsed > 0 &&
                                (record->end - record->start) * 1000 == record->elapsed);
}

/* A run with a wrong date would count in the wrong period, and twice once a better export is imported. */
static bool forget_vague_times(struct sacct_rows *rows, struct row *row)
{
    struct run *record = &row->record;

    if (!is_known(record->elapsed) && !is_known(row->core_ms)) {
        reading_skip(rows->reading,
                     "its times lack the year or the time of day, and it has no Elapsed; " TIME_ADVICE);
        return false;
    }
    reading_warn(rows->reading,
                 "its times lack the year or the time of day, so such runs are undated; " TIME_ADVICE);
    record->start = record->start == NEVER ? NEVER : UNKNOWN;
    record->submit = record->eligible = record->end = UNKNOWN;
    row->walls = 0;
    return true;
}

static bool settle_times(struct sacct_rows *rows, struct row *row)
{
    struct run *record = &row->record;

    rows->has_clocks |= (row->walls & ~row->to_the_day) != 0;
    if (row->yearless || (row->to_the_day && !are_midnights(rows, row)))
        return forget_vague_times(rows, row);
    if ((row->to_the_minute & NUMBER_BIT(end)) && !is_known(record->elapsed))
        reading_warn(rows->reading, "its times have no seconds and it has no Elapsed, so such run times may "
                                    "be up to a minute off");
    record->weak |= row->to_the_minute;
    wall_times_settle(rows->reading, record, row->walls, UNKNOWN);
    return true;
}

static void settle_cores(struct row *row)
{
    struct run *record = &row->record;

    if (!is_known(record->cores))
        record->cores = row->allocated.cores;
    if (!is_known(record->cores) && is_known(row->core_ms) && run_time(record) > 0 &&
        row->core_ms % run_time(record) == 0)
        record->cores = row->core_ms / run_time(record);
    if (!is_known(record->elapsed) && is_known(row->core_ms) && record->cores > 0)
        record->elapsed = row->core_ms / record->cores;
    if (!record->step && (!is_known(record->cores) || !is_known(run_time(record))))
        record->core_time = row->core_ms;
}

static void settle_gpus(struct sacct_rows *rows, struct row *row)
{
    struct run *record = &row->record;

    /* Older sites did not track GPUs as a resource of their own. */
    record->gpus = row->allocated.gpus > 0 ? row->allocated.gpus : MAX(row->allocated.gpus, row->gres_gpus);
    if (!record->step)
        rows->last_has_slices = row->allocated.has_slices;
    slurm_doubt_gpus(rows->reading, record, row->allocated.has_shares,
                     row->allocated.has_slices || (record->job == rows->last_job && rows->last_has_slices));
}

static void settle_memory(struct row *row)
{
    struct run *record = &row->record;

    record->peak = slurm_total_memory(record, row->used.memory, row->least_memory);
    record->memory = row->allocated.memory;
    if (is_known(record->memory) || !is_known(row->requested_memory) || record->step)
        return;
    int64_t times = row->requested_per == 'c' ? record->cores : row->requested_per == 'n' ? record->nodes : 1;
    record->memory = quantity_times(row->requested_memory, times);
    record->weak |= NUMBER_BIT(memory);
}

static bool settle_state(struct sacct_rows *rows, struct row *row)
{
    struct run *record = &row->record;

    if (row->state) {
        reading_set_state(rows->reading, record, row->state);
    } else if (has(rows, "State") && !record->step) {
        reading_skip(rows->reading, "its State is empty");
        return false;
    } else if (record->end > NEVER || (row->yearless & NUMBER_BIT(end)) || !has(rows, "End")) {
        record->state = STATE_ENDED;
        record->weak |= NUMBER_BIT(state);
    } else {
        record->state = run_has_started(record) || record->elapsed > 0 ? STATE_RUNNING : STATE_PENDING;
    }
    if (run_has_ended(record) && !is_known(record->start) && record->elapsed <= 0 && row->core_ms <= 0 &&
        !(row->yearless & NUMBER_BIT(start)) && has(rows, "Start"))
        record->start = NEVER;
    return true;
}

static void read_row(struct sacct_rows *rows, char **cells, const bool *is_cut)
{
    struct row row;
    struct run *record = &row.record;

    row_init(&row, &rows->layout, rows->reading->options->zone);
    if (!row_read_cells(&row, rows->reading, cells, is_cut))
        return;
    slurm_forget_stand_ins(record);
    if (!settle_id(rows, &row) || !settle_state(rows, &row) || !settle_times(rows, &row))
        return;
    tell_bare_step(rows, record);
    if (!is_known(record->nodes))
        record->nodes = row.allocated.nodes;
    settle_cores(&row);
    settle_gpus(rows, &row);
    settle_memory(&row);
    slurm_tidy(record);
    if (!record->step)
        remember_job(rows, &row);
    reading_emit(rows->reading, record);
}

struct waiting_row {
    size_t line;
    char **cells; /* NULL where another export begins */
    bool *is_cut;
};

static void hold_row(struct sacct_rows *rows, char **cells, const bool *is_cut)
{
    const size_t count = rows->layout.count, cost_of_a_cell = 40;
    struct waiting_row *row = g_new(struct waiting_row, 1);

    *row = (struct waiting_row){ rows->reading->line, g_new0(char *, count + 1), g_new0(bool, count) };
    for (size_t i = 0; i < count; i++) {
        row->cells[i] = g_strdup(cells[i]);
        row->is_cut[i] = is_cut && is_cut[i];
        rows->waiting_bytes += strlen(cells[i]) + cost_of_a_cell;
    }
    g_queue_push_tail(&rows->waiting, row);
}

void sacct_rows_end(struct sacct_rows *rows)
{
    size_t line = rows->reading->line;

    for (struct waiting_row *row; (row = g_queue_pop_head(&rows->waiting)); g_free(row)) {
        rows->reading->line = row->line;
        if (row->cells)
            read_row(rows, row->cells, row->is_cut);
        else
            reading_begin_export(rows->reading);
        g_strfreev(row->cells);
        g_free(row->is_cut);
    }
    rows->waiting_bytes = 0;
    rows->reading->line = line;
}

void sacct_rows_add(struct sacct_rows *rows, char **cells, const bool *is_cut)
{
    bool is_open = sacct_layout_learn_order(&rows->layout, cells);

    if (rows->layout.date_order == ORDER_OPEN && (is_open || rows->waiting.length > 0) &&
        rows->waiting_bytes < MAX_WAITING_BYTES) {
        hold_row(rows, cells, is_cut);
        return;
    }
    if (rows->waiting.length > 0)
        sacct_rows_end(rows);
    read_row(rows, cells, is_cut);
}

void sacct_rows_begin_export(struct sacct_rows *rows)
{
    if (rows->waiting.length > 0)
        g_queue_push_tail(&rows->waiting, g_new0(struct waiting_row, 1));
    else
        reading_begin_export(rows->reading);
}
