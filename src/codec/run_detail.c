#include "codec/run_detail.h"

#include "codec/guessed_numbers.h"
#include "codec/pack.h"

#include <string.h>

/* The low bits of the mask. The lowest is clear in the short form, whereas pack_run() sets it for the job. */
#define IS_LONG_FORM 1
#define HAS_NO_NAME 2
#define HAS_NO_HOSTS 4
#define HAS_MORE 8

#define SHORT_TEXTS (TEXT_BIT(name) | TEXT_BIT(hosts))

/* Most runs are known to have no further resources, and that takes only a bit. */
INLINE void code_empty_resources(struct coder *coder, struct run *run)
{
    coder->bit <<= 1;
    if (coder->is_packing && texts_are_same(run->resources, "")) {
        coder->mask |= coder->bit;
        coder->fields |= TEXT_BIT(resources);
    }
    if (!coder->is_packing && coder->mask & coder->bit)
        run->resources = "";
}

/* Stores depend on this list. The fields that most often differ come first, which keeps the mask short. */
INLINE void code_numbers(struct coder *coder, struct run *run, int64_t until)
{
    CODE(start, until, until, 1);
    CODE(submit, run->start, run->start, 1);
    CODE(limit, UNKNOWN, 0, MINUTE * 1000);
    CODE(cores, 1, 0, 1);
    CODE(memory, UNKNOWN, 0, MIB);
    CODE(cpu, UNKNOWN, 0, 1000);
    CODE(nodes, 1, 0, 1);
    CODE(gpus, 0, 0, 1);
    CODE(state, STATE_COMPLETED, 0, 1);
    CODE(exit_code, 0, 0, 1);
    CODE(signal, 0, 0, 1);
    CODE(id_form, ID_PLAIN, 0, 1);
    CODE(task, UNKNOWN, 0, 1);
    CODE(raw_id, UNKNOWN, run->job, 1);
    CODE(total_cpu, run->cpu, 0, 1000);
    CODE(eligible, UNKNOWN, run->submit, 1);
    CODE(end, until, until, 1);
    int64_t length = run_has_started(run) ? MAX(quantity_times(until - run->start, 1000), 0) : 0;
    CODE(elapsed, length, length, 1000);
    CODE(trust, UNKNOWN, 0, 1);
    CODE(billing, UNKNOWN, run->cores, 1);
    CODE(energy, UNKNOWN, 0, 1);
    code_empty_resources(coder, run);
    CODE(total_peak, UNKNOWN, 0, KIB);
}

void run_detail_pack(GString *out, const struct run *run, int64_t until)
{
    char numbers[(RUN_NUMBERS + 1) * LONGEST_NUMBER];
    struct coder coder = {
        .is_packing = true,
        .fields = NUMBER_BIT(job) | SHORT_TEXTS | PROFILE_FIELDS,
        .bit = HAS_MORE,
        .out = numbers,
    };

    code_numbers(&coder, (struct run *)run, until);
    if (coder.is_too_large) {
        g_string_truncate(out, 0);
        pack_run(out, run, ~PROFILE_FIELDS);
        return;
    }
    if (!run->name)
        coder.mask |= HAS_NO_NAME;
    if (!run->hosts)
        coder.mask |= HAS_NO_HOSTS;
    if (any_field(run->weak | run->early | run->forgeable | run_known_among(run, ~coder.fields)))
        coder.mask |= HAS_MORE;

    /* An import does this for every run, so it makes room once instead of appending four times. */
    size_t numbers_size = (size_t)(coder.out - numbers);
    size_t name_size = run->name ? strlen(run->name) + 1 : 0;
    size_t hosts_size = run->hosts ? strlen(run->hosts) + 1 : 0;
    g_string_set_size(out, LONGEST_NUMBER + numbers_size + name_size + hosts_size);
    char *end = put_number(out->str, coder.mask);
    end = mempcpy(end, numbers, numbers_size);
    if (run->name)
        end = mempcpy(end, run->name, name_size);
    if (run->hosts)
        end = mempcpy(end, run->hosts, hosts_size);
    g_string_truncate(out, (size_t)(end - out->str));
    if (coder.mask & HAS_MORE)
        pack_run(out, run, ~coder.fields);
}

bool run_detail_unpack(struct bytes bytes, int64_t job, int64_t until, struct run *run)
{
    struct coder coder = { .bit = HAS_MORE, .in = { .rest = bytes } };

    if (bytes.length > 0 && (*bytes.data & IS_LONG_FORM)) {
        bytes_read_run(&coder.in, run);
        return !coder.in.is_damaged;
    }
    coder.mask = bytes_read_number(&coder.in);
    run->job = job;
    code_numbers(&coder, run, until);
    if (!(coder.mask & HAS_NO_NAME))
        run->name = bytes_read_text(&coder.in);
    if (!(coder.mask & HAS_NO_HOSTS))
        run->hosts = bytes_read_text(&coder.in);
    if (coder.mask & HAS_MORE)
        bytes_read_run(&coder.in, run);
    return !coder.in.is_damaged;
}
