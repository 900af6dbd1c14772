#include "schedulers/lsf/request.h"

#define SECTION "rusage["

/* Past these, a number with no unit cannot be in LSF's default of megabytes. */
#define MAX_MEMORY_PER_HOST (4 * KIB * GIB)
#define MAX_PEAK_PER_REQUEST 200

struct reservation {
    int64_t amount; /* UNKNOWN if the resource is not named */
    bool has_unit;
    enum lsf_scope scope;
};

/* Returns where the value of "name=" begins in a rusage section, or NULL if it is not there. */
static const char *find_value(const char *requirement, const char *name)
{
    const size_t length = strlen(name);

    for (const char *next = requirement; (next = strstr(next, SECTION));) {
        next += strlen(SECTION);
        do {
            next += strspn(next, " ");
            if (strncmp(next, name, length) == 0 && next[length + strspn(next + length, " ")] == '=')
                return next + length + strspn(next + length, " =");
            next += strcspn(next, ",:]|");
        } while (scan_char(&next, ',') || scan_char(&next, ':'));
    }
    return NULL;
}

/* Reads "4000.00", "4GB/task", or "(500 200)" for a reservation that changes, of which the largest counts. */
static struct reservation find_reservation(const char *requirement, const char *name, int64_t unit,
                                           enum lsf_scope usual_scope)
{
    struct reservation found = { .amount = UNKNOWN, .scope = usual_scope };
    const char *value = find_value(requirement, name);
    int64_t amount;

    if (!value)
        return found;
    const bool has_phases = scan_char(&value, '(');
    while (scan_size(&value, unit, &amount)) {
        found.amount = MAX(found.amount, amount);
        found.has_unit |= g_ascii_isalpha(value[-1]);
        if (!has_phases || !scan_char(&value, ' '))
            break;
    }
    scan_char(&value, ')');
    if (g_str_has_prefix(value, "/task"))
        found.scope = LSF_PER_SLOT;
    else if (g_str_has_prefix(value, "/host"))
        found.scope = LSF_PER_HOST;
    else if (g_str_has_prefix(value, "/job"))
        found.scope = LSF_PER_JOB;
    return found;
}

static int64_t total_of(struct reservation reservation, const struct run *run)
{
    const int64_t times[] = { [LSF_PER_HOST] = run->nodes, [LSF_PER_SLOT] = run->cores, [LSF_PER_JOB] = 1 };

    return quantity_times(reservation.amount, times[reservation.scope]);
}

static int64_t count_memory(reading_t *reading, const char *requirement, const struct run *run)
{
    const int64_t stated_unit = reading->options->lsf_memory_unit;
    const struct reservation memory = find_reservation(requirement, "mem", stated_unit ? stated_unit : MIB,
                                                       reading->options->lsf_memory_scope);
    const int64_t total = above_zero(total_of(memory, run));

    if (!is_known(total) || stated_unit || memory.has_unit)
        return total;
    if (memory.amount < MAX_MEMORY_PER_HOST && run->peak / MAX_PEAK_PER_REQUEST / run->cores < memory.amount)
        return total;
    reading_warn(reading, "its memory request cannot be in megabytes, so such requests are unknown; give "
                          "LSF_UNIT_FOR_LIMITS as memory_unit under [lsf] in the config file");
    return UNKNOWN;
}

static int64_t count_gpus(const char *requirement, const struct run *run)
{
    /* The first is that of LSF 10.1.0.6 and later, and the last two are what sites call their own. */
    static const char *const names[] = { "ngpus_physical", "ngpus_excl_p", "ngpus_excl_t",
                                         "ngpus_shared",   "ngpus",        "gpu" };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const struct reservation gpus = find_reservation(requirement, names[i], 1, LSF_PER_HOST);
        if (gpus.amount > 0)
            return total_of(gpus, run);
    }
    return UNKNOWN;
}

void lsf_read_request(reading_t *reading, const struct lsf_request *request, struct run *run)
{
    const char *requirement = request->effective ? request->effective : request->submitted;

    if (!requirement || run->cores <= 0)
        return;
    /* The log does not say which hosts each term of "2*{...} + 8*{...}" got, nor which of "a || b" held. */
    const char *section = strstr(requirement, SECTION);
    if (section && (strchr(requirement, '{') || g_strstr_len(section, (gssize)strcspn(section, "]"), "||"))) {
        reading_warn(reading, "its resource requirement has several terms; the memory and GPUs of such jobs "
                              "are unknown");
        return;
    }
    run->memory = count_memory(reading, requirement, run);
    run->gpus = count_gpus(requirement, run);
    /* Only the effective requirement has the GPUs that `bsub -gpu` asked for. */
    if (!is_known(run->gpus) && request->effective)
        run->gpus = 0;
}
