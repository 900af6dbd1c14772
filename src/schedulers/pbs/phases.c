#include "schedulers/pbs/phases.h"

/* The latest phase of one attempt. */
struct phase {
    int64_t job, task, start; /* these tell which attempt */
    int64_t began;            /* UNKNOWN if the log does not have the end of the phase before */
    int64_t cores, nodes, gpus, memory;
    char *hosts;
};

struct pbs_phases {
    GHashTable *latest; /* a set of struct phase */
};

static guint hash_attempt(const void *phase)
{
    return g_int64_hash(&((const struct phase *)phase)->job) +
           g_int64_hash(&((const struct phase *)phase)->task);
}

static gboolean are_one_attempt(const void *first, const void *second)
{
    const struct phase *a = first, *b = second;

    return a->job == b->job && a->task == b->task && a->start == b->start;
}

static void free_phase(void *phase)
{
    g_free(((struct phase *)phase)->hosts);
    g_free(phase);
}

pbs_phases_t *pbs_phases_new(void)
{
    pbs_phases_t *phases = g_new(pbs_phases_t, 1);

    phases->latest = g_hash_table_new_full(hash_attempt, are_one_attempt, free_phase, NULL);
    return phases;
}

void pbs_phases_free(pbs_phases_t *phases)
{
    g_hash_table_unref(phases->latest);
    g_free(phases);
}

static struct phase *add_phase(pbs_phases_t *phases, const struct run *run)
{
    struct phase *phase = g_new(struct phase, 1);

    *phase = (struct phase){
        .job = run->job,
        .task = run->task,
        .start = run->start,
        .began = UNKNOWN,
        .cores = UNKNOWN,
    };
    g_hash_table_add(phases->latest, phase);
    return phase;
}

static void keep_size(struct phase *phase, const struct run *run)
{
    phase->cores = run->cores;
    phase->nodes = run->nodes;
    phase->gpus = run->gpus;
    phase->memory = run->memory;
    g_free(phase->hosts);
    phase->hosts = g_strdup(run->hosts);
}

/* Where the phases before are in another log, the start is the job's until the store meets those. */
static void end_last_phase(const struct phase *phase, struct run *run)
{
    run->first_start = run->start;
    if (!is_known(phase->began))
        run->weak |= NUMBER_BIT(start);
    run->cores = phase->cores;
    run->nodes = phase->nodes;
    run->gpus = phase->gpus;
    run->memory = phase->memory;
    run->hosts = phase->hosts;
    /* Its start needs no change here, so the store cannot tell that it must yield to the phase's c record. */
    if (phase->began == run->start)
        run->weak |= SIZE_FIELDS;
}

/* A `u` record has no end of its own, and its run time is the whole job's so far. */
static bool end_phase(struct phase *phase, struct run *run)
{
    const int64_t began = phase->began;

    run->state = STATE_RESIZING;
    run->elapsed = MAX(run->elapsed, 0);
    run->end = run->start + run->elapsed / 1000;
    phase->began = run->end;
    /* Nodes that are given back one by one between two polls make phases that took no time. */
    return run->end > began;
}

bool pbs_phases_make_part(pbs_phases_t *phases, struct run *run, char type)
{
    const struct phase attempt = { .job = run->job, .task = run->task, .start = run->start };
    struct phase *phase = g_hash_table_lookup(phases->latest, &attempt);

    if (type == 'E' || type == 'R') {
        if (phase && is_known(phase->cores))
            end_last_phase(phase, run);
        return true;
    }
    if (type == 'S')
        return true;
    if (!run_has_started(run))
        return false;
    if (!phase)
        phase = add_phase(phases, run);
    if (type == 'u')
        return end_phase(phase, run);
    keep_size(phase, run);
    if (type == 'e' || !is_known(phase->began))
        return false;
    run->first_start = run->start;
    run->start = phase->began;
    return true;
}
