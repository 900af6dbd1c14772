#include "schedulers/lsf/log.h"

#include "logs/host_names.h"
#include "logs/reading.h"
#include "schedulers/lsf/bjobs.h"

#include <string.h>

#define STATUS_DONE 64
#define RUSAGE "rusage[" /* begins the section of a requirement that reserves resources */

/* Past these, a number with no unit cannot be in LSF's default of megabytes. */
#define MAX_MEMORY_PER_HOST (4 * KIB * GIB)
#define MAX_PEAK_PER_REQUEST 200

/* A job's resource requirements, such as "select[...] rusage[mem=4000/task]". Either may be NULL. */
struct request {
    const char *submitted;
    const char *effective; /* what LSF made of that, with the queue's and with `bsub -gpu`; since LSF 9 */
};

struct token {
    const char *text;
    bool is_quoted;
};

/* Walks along a record's tokens. Once one is missing or of the wrong kind, all that follow are unknown. */
struct cursor {
    const GArray *tokens;
    size_t next;
    bool is_lost;
};

/* Splits a record in place, and takes the quotes off its strings. Returns false if a string is not closed. */
static bool split_tokens(char *text, GArray *tokens)
{
    g_array_set_size(tokens, 0);
    for (text += strspn(text, " \t"); *text; text += strspn(text, " \t")) {
        struct token token = { .text = text, .is_quoted = *text == '"' };
        char *end = text;
        if (token.is_quoted) {
            /* Within a string, two quotes stand for one. */
            for (text++; *text && (*text != '"' || text[1] == '"'); text++) {
                if (*text == '"')
                    text++;
                *end++ = *text;
            }
            if (!*text)
                return false;
        } else {
            text += strcspn(text, " \t");
            end = text;
        }
        if (*text)
            text++;
        *end = '\0';
        g_array_append_val(tokens, token);
    }
    return true;
}

/* Returns the next token if it is of this kind. Else it returns NULL, and the cursor is lost. */
static const char *take(struct cursor *cursor, bool is_quoted)
{
    if (!cursor->is_lost && cursor->next < cursor->tokens->len) {
        const struct token *token = &g_array_index(cursor->tokens, struct token, cursor->next);
        if (token->is_quoted == is_quoted) {
            cursor->next++;
            return token->text;
        }
    }
    cursor->is_lost = true;
    return NULL;
}

static const char *take_text(struct cursor *cursor)
{
    return text_or_none(take(cursor, true), NULL);
}

/* LSF writes -1 for unknown. */
static int64_t take_number(struct cursor *cursor, int64_t unit)
{
    const char *text = take(cursor, false);
    int64_t number = UNKNOWN;

    if (text && *text != '-' && !parse_scaled(text, unit, &number))
        cursor->is_lost = true;
    return number;
}

/* Passes over a string for each s and a number for each n. */
static void pass(struct cursor *cursor, const char *kinds)
{
    for (; *kinds; kinds++)
        take(cursor, *kinds == 's');
}

/* Passes over a count and that many entries. */
static void pass_list(struct cursor *cursor, size_t tokens_each)
{
    int64_t count = take_number(cursor, 1);

    if (!is_known(count))
        return;
    if ((size_t)count > (cursor->tokens->len - cursor->next) / tokens_each)
        cursor->is_lost = true;
    else
        cursor->next += (size_t)count * tokens_each;
}

/* There is an entry for each slot, or "16*host" for sixteen. */
static void read_hosts(struct cursor *cursor, struct host_names *hosts, struct run *run)
{
    int64_t entries = take_number(cursor, 1), slots;

    host_names_reset(hosts);
    run->cores = 0;
    for (int64_t i = 0; i < entries; i++) {
        const char *entry = take(cursor, true);
        if (!entry)
            break;
        const char *host = bjobs_host(entry, &slots);
        run->cores = quantity_plus(run->cores, slots);
        host_names_add(hosts, host, strlen(host));
    }
    run->nodes = g_hash_table_size(hosts->seen);
    run->hosts = text_or_none(hosts->list->str, NULL);
}

/* Reads the part of a JOB_FINISH record that every version writes. */
static void read_required(struct cursor *cursor, struct host_names *hosts, struct run *run,
                          struct request *request)
{
    pass(cursor, "ss");
    run->end = take_number(cursor, 1);
    run->job = take_number(cursor, 1);
    run->uid = take_number(cursor, 1);
    pass(cursor, "nn");
    run->submit = take_number(cursor, 1);
    pass(cursor, "nn");
    run->start = take_number(cursor, 1);
    run->user = take_text(cursor);
    run->partition = take_text(cursor);
    request->submitted = take_text(cursor);
    pass(cursor, "sss");
    run->work_dir = take_text(cursor);
    pass(cursor, "ssss");
    pass_list(cursor, 1);
    read_hosts(cursor, hosts, run);
    run->state = take_number(cursor, 1) & STATUS_DONE ? STATE_COMPLETED : STATE_FAILED;
    pass(cursor, "n");
    run->name = take_text(cursor);
    pass(cursor, "s");
    run->user_cpu = take_number(cursor, 1000);
    run->system_cpu = take_number(cursor, 1000);
    run->cpu = quantity_plus(run->user_cpu, run->system_cpu);
    run->max_rss = above_zero(take_number(cursor, KIB));
    pass(cursor, "nnnn");
    run->minor_faults = take_number(cursor, 1);
    run->major_faults = take_number(cursor, 1);
    pass(cursor, "nnnnnnnnnns");
    run->project = text_or_none(take_text(cursor), "default");
    int64_t status = take_number(cursor, 1);
    if (is_known(status))
        set_wait_status(run, status);
    pass(cursor, "nss");
    run->task = above_zero(take_number(cursor, 1));
    run->peak = above_zero(take_number(cursor, KIB));
    run->max_vsize = above_zero(take_number(cursor, KIB));
}

/* A reason is one of the TERM_ codes of lsbatch.h. */
static enum run_state state_of_reason(int64_t reason)
{
    static const enum run_state states[] = {
        [1] = STATE_PREEMPTED,  [5] = STATE_TIMEOUT,        [6] = STATE_DEADLINE,  [8] = STATE_CANCELLED,
        [9] = STATE_CANCELLED,  [10] = STATE_REQUEUED,      [11] = STATE_REQUEUED, [14] = STATE_CANCELLED,
        [15] = STATE_CANCELLED, [16] = STATE_OUT_OF_MEMORY,
    };

    return (size_t)reason < G_N_ELEMENTS(states) && states[reason] ? states[reason] : STATE_FAILED;
}

/* Tries one layout of the record's end, on a copy of the cursor. Changes nothing unless it fits. */
static bool read_run_time(struct cursor cursor, size_t tokens_per_host, struct run *run,
                          struct request *request)
{
    pass_list(&cursor, tokens_per_host);
    int64_t limit = take_number(&cursor, 1000);
    pass(&cursor, "nn");
    const char *effective = take_text(&cursor);
    pass(&cursor, "snsnnsnns");
    int64_t elapsed = take_number(&cursor, 1000);
    if (cursor.is_lost)
        return false;
    run->limit = above_zero(limit);
    run->elapsed = elapsed;
    request->effective = effective;
    return true;
}

/* Reads the rest of the record, somewhere in which older versions stop. */
static void read_optional(struct cursor *cursor, struct run *run, struct request *request)
{
    pass(cursor, "ss");
    run->reservation = take_text(cursor);
    pass(cursor, "sns");
    int64_t reason = take_number(cursor, 1);
    if (run->state == STATE_FAILED)
        run->state = state_of_reason(reason);
    pass(cursor, "snssssnssnsnss");
    pass_list(cursor, 2);
    /* Versions differ in how much they say of each host. */
    if (!read_run_time(*cursor, 6, run, request))
        read_run_time(*cursor, 5, run, request);
}

struct reservation {
    int64_t amount; /* UNKNOWN if the resource is not named */
    bool has_unit;
    enum lsf_scope scope;
};

/* Returns where the value of "name=" begins in a rusage section, or NULL if it is not there. */
static const char *find_value(const char *requirement, const char *name)
{
    const size_t length = strlen(name);

    for (const char *next = requirement; (next = strstr(next, RUSAGE));) {
        next += strlen(RUSAGE);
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

/* Sets the run's memory and GPUs where the request tells them. It needs the run's cores, nodes and peak. */
static void read_request(reading_t *reading, const struct request *request, struct run *run)
{
    const char *requirement = request->effective ? request->effective : request->submitted;

    if (!requirement || run->cores <= 0)
        return;
    /* The log does not say which hosts each term of "2*{...} + 8*{...}" got, nor which of "a || b" held. */
    const char *section = strstr(requirement, RUSAGE);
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

static void read_finish(reading_t *reading, const GArray *tokens, struct host_names *hosts)
{
    struct cursor cursor = { .tokens = tokens };
    struct request request = { 0 };
    struct run run;

    run_init(&run);
    run.scheduler = SCHEDULER_LSF;
    read_required(&cursor, hosts, &run, &request);
    if (cursor.is_lost && cursor.next >= tokens->len) {
        reading_skip(reading, "it is cut short after %u fields", tokens->len);
    } else if (cursor.is_lost) {
        reading_skip(reading, "a field near number %zu is not of the kind that belongs there",
                     cursor.next + 1);
    } else if (!is_known(run.job) || !is_plausible_epoch(run.submit) || !is_plausible_epoch(run.start) ||
               !is_plausible_epoch(run.end)) {
        reading_skip(reading, "its id or one of its times is impossible");
    } else {
        read_optional(&cursor, &run, &request);
        read_request(reading, &request, &run);
        reading_emit(reading, &run);
    }
}

/*
 * The record has the hosts that the job had up to the resize, and so is one of its parts (model/resize.h).
 * The store gives it the job's queue and project when the job's end is read.
 */
static void read_resize(reading_t *reading, const GArray *tokens, struct host_names *hosts)
{
    struct cursor cursor = { .tokens = tokens };
    struct run run;

    run_init(&run);
    run.scheduler = SCHEDULER_LSF;
    run.state = STATE_RESIZING;
    pass(&cursor, "ss");
    run.end = take_number(&cursor, 1);
    run.job = take_number(&cursor, 1);
    run.task = above_zero(take_number(&cursor, 1));
    run.start = take_number(&cursor, 1);
    run.uid = take_number(&cursor, 1);
    run.user = take_text(&cursor);
    pass(&cursor, "n");
    /* Of the times of the resize before, versions write one or two. */
    struct cursor ahead = cursor;
    pass(&ahead, "nnn");
    pass(&cursor, ahead.is_lost ? "n" : "nn");
    read_hosts(&cursor, hosts, &run);
    if (cursor.is_lost || !is_known(run.job) || run.cores <= 0 || !run_has_started(&run) ||
        !is_plausible_epoch(run.start) || !is_plausible_epoch(run.end))
        reading_skip(reading, "this JOB_RESIZE record cannot be read, so the job counts at its next size");
    else
        reading_emit(reading, &run);
}

static bool recognises(const char *line)
{
    return g_str_has_prefix(line, "\"JOB_FINISH\" ") || g_str_has_prefix(line, "\"JOB_RESIZE\" ") ||
           g_str_has_prefix(line, "\"EVENT_ADRSV_FINISH\" ");
}

static bool has_open_quote(const char *text)
{
    bool is_open = false;

    for (; (text = strchr(text, '"')); text++)
        is_open = !is_open;
    return is_open;
}

/* A string may hold line breaks. Its quotes are doubled, so no line inside it can pass for a record. */
static void join_broken_lines(input_t *input, GString *record)
{
    bool is_open = has_open_quote(record->str);

    for (size_t joined = 0; is_open && joined < MAX_RECORD_LINES && record->len < MAX_LINE_LENGTH; joined++) {
        const char *line = input_line(input);
        if (!line)
            return;
        if (recognises(line)) {
            input_unread(input);
            return;
        }
        g_string_append_c(record, '\n');
        g_string_append(record, line);
        if (has_open_quote(line))
            is_open = !is_open;
    }
}

static bool read_log(reading_t *reading, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GString) record = g_string_new(NULL);
    g_autoptr(GArray) tokens = g_array_new(FALSE, FALSE, sizeof(struct token));
    __attribute__((cleanup(host_names_clear))) struct host_names hosts;

    host_names_init(&hosts);
    for (const char *line; (line = reading_next(reading));) {
        if (line[0] != '"') {
            if (line[0] != '#')
                reading_skip(reading, "it does not begin with a type of record in quotes");
            continue;
        }
        g_string_assign(record, line);
        join_broken_lines(reading->input, record);
        if (!split_tokens(record->str, tokens))
            reading_skip(reading, "a quote is not closed; it may be cut short");
        else if (strcmp(record->str, "JOB_FINISH") == 0)
            read_finish(reading, tokens, &hosts);
        else if (strcmp(record->str, "JOB_RESIZE") == 0)
            read_resize(reading, tokens, &hosts);
    }
    return true;
}

const struct format lsf_format = { .name = "lsf", .recognises = recognises, .read = read_log };
