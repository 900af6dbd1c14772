#include "codec/step_pack.h"

#include "codec/guessed_numbers.h"
#include "codec/pack.h"

/* The low bits of the mask. pack_run() leaves the lowest clear, since that is the job's, which is inherited.
 */
#define IS_SHORT_FORM 1
#define IS_BATCH 2
#define IS_EXTERN 4
#define HAS_OTHER_NAME 8 /* than the step's own id */
#define HAS_OTHER_HOSTS 16
#define HAS_WEAK_PEAK 32 /* and no other doubt, as when the peak is a guess from the largest task */
#define HAS_MORE 64

#define SHORT_TEXTS (TEXT_BIT(step) | TEXT_BIT(name) | TEXT_BIT(hosts))

/* Stores depend on this list. The fields that most often differ come first, which keeps the mask short. */
INLINE void code_numbers(struct coder *coder, struct run *run, const struct run *job)
{
    CODE(max_rss, job->total_peak, 0, KIB);
    CODE(cpu, job->total_cpu, 0, 1000);
    CODE(peak, run->max_rss, 0, KIB);
    CODE(nodes, job->nodes, 0, 1);
    CODE(tasks, run->nodes, 0, 1);
    CODE(start, job->start, job->start, 1);
    CODE(end, job->end, job->end, 1);
    CODE(elapsed, job->elapsed, job->elapsed, 1000);
    CODE(state, STATE_COMPLETED, 0, 1);
    CODE(exit_code, 0, 0, 1);
    CODE(signal, 0, 0, 1);
    CODE(cores, job->cores, 0, 1);
    CODE(memory, job->memory, 0, MIB);
    CODE(gpus, job->gpus, 0, 1);
    CODE(energy, job->energy, 0, 1);
    CODE(submit, is_known(job->submit) ? run->start : UNKNOWN, run->start, 1);
    CODE(eligible, is_known(job->eligible) ? run->submit : UNKNOWN, run->submit, 1);
    CODE(raw_id, job->raw_id, job->raw_id, 1);
    CODE(user_cpu, UNKNOWN, 0, 1000);
    CODE(system_cpu, UNKNOWN, 0, 1000);
    CODE(max_vsize, UNKNOWN, 0, KIB);
}

/* A text that may be NULL is packed after a byte that says whether it is there. */
static void pack_optional(GString *out, const char *text)
{
    g_string_append_c(out, text ? 1 : 0);
    if (text)
        pack_text(out, text);
}

static const char *read_optional(struct byte_reader *reader)
{
    return bytes_read_number(reader) ? bytes_read_text(reader) : NULL;
}

static uint64_t mask_of_texts(const struct run *step, const struct run *run)
{
    uint64_t mask = 0;

    if (texts_are_same(step->step, "batch"))
        mask |= IS_BATCH;
    else if (texts_are_same(step->step, "extern"))
        mask |= IS_EXTERN;
    if (!texts_are_same(step->name, step->step))
        mask |= HAS_OTHER_NAME;
    if (!texts_are_same(step->hosts, run->hosts))
        mask |= HAS_OTHER_HOSTS;
    return mask;
}

void step_pack(GString *out, const struct run *step, const struct run *run)
{
    char numbers[RUN_NUMBERS * LONGEST_NUMBER];
    struct coder coder = { .is_packing = true,
                           .fields = SHORT_TEXTS | INHERITED_FIELDS,
                           .mask = IS_SHORT_FORM | mask_of_texts(step, run),
                           .bit = HAS_MORE,
                           .out = numbers };

    code_numbers(&coder, (struct run *)step, run);
    if (coder.is_too_large) {
        pack_run(out, step, ~INHERITED_FIELDS);
        return;
    }
    if (any_field((step->weak & ~NUMBER_BIT(peak)) | step->early | step->forgeable |
                  run_known_among(step, ~coder.fields)))
        coder.mask |= HAS_MORE;
    else if (any_field(step->weak))
        coder.mask |= HAS_WEAK_PEAK;
    pack_number(out, coder.mask);
    g_string_append_len(out, numbers, coder.out - numbers);
    if (!(coder.mask & (IS_BATCH | IS_EXTERN)))
        pack_optional(out, step->step);
    if (coder.mask & HAS_OTHER_NAME)
        pack_optional(out, step->name);
    if (coder.mask & HAS_OTHER_HOSTS)
        pack_optional(out, step->hosts);
    if (coder.mask & HAS_MORE)
        pack_run(out, step, ~coder.fields);
}

bool steps_are_long(struct bytes steps)
{
    return steps.length > 0 && !(*steps.data & IS_SHORT_FORM);
}

void bytes_read_step(struct byte_reader *reader, struct run *step, const struct run *run)
{
    if (steps_are_long(reader->rest)) {
        bytes_read_run(reader, step);
        return;
    }
    struct coder coder = { .bit = HAS_MORE, .in = *reader };

    coder.mask = bytes_read_number(&coder.in);
    code_numbers(&coder, step, run);
    *reader = coder.in;
    if (coder.mask & (IS_BATCH | IS_EXTERN))
        step->step = coder.mask & IS_BATCH ? "batch" : "extern";
    else
        step->step = read_optional(reader);
    step->name = coder.mask & HAS_OTHER_NAME ? read_optional(reader) : step->step;
    step->hosts = coder.mask & HAS_OTHER_HOSTS ? read_optional(reader) : run->hosts;
    if (coder.mask & HAS_WEAK_PEAK)
        step->weak = NUMBER_BIT(peak);
    if (coder.mask & HAS_MORE)
        bytes_read_run(reader, step);
}
