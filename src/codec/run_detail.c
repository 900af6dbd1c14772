#include "codec/run_detail.h"

#include "codec/pack.h"

#include <string.h>

/* Differences between numbers below this cannot overflow. */
#define LARGEST_SHORT (INT64_C(1) << 60)

/* Goes either way through the short form, so that one list of guesses serves both. */
struct coder {
    bool is_packing, is_broken;
    uint64_t fields, surprises, bit;
    char *out;
    struct bytes in;
};

#define INLINE static inline __attribute__((always_inline))

/* Zero is unknown. Else the lowest bit says if it counts in units, and the next if it is below `base`. */
INLINE void put_surprise(struct coder *coder, int64_t value, int64_t base, int64_t unit)
{
    uint64_t distance = value < base ? (uint64_t)base - (uint64_t)value : (uint64_t)value - (uint64_t)base;
    bool is_round = unit > 1 && distance % (uint64_t)unit == 0;
    uint64_t code = (is_round ? distance / (uint64_t)unit : distance) << 1 | (value < base);

    coder->is_broken |= distance >= LARGEST_SHORT;
    coder->surprises |= coder->bit;
    coder->out = put_number(coder->out, !is_known(value) ? 0 : 1 + (unit > 1 ? code << 1 | is_round : code));
}

INLINE int64_t take_surprise(struct coder *coder, int64_t base, int64_t unit)
{
    uint64_t code = 0;

    coder->is_broken |= !unpack_number(&coder->in, &code);
    if (code-- == 0)
        return UNKNOWN;
    uint64_t factor = unit > 1 && (code & 1) ? (uint64_t)unit : 1;
    code >>= unit > 1;
    uint64_t distance = (code >> 1) * factor;
    return (int64_t)(code & 1 ? (uint64_t)base - distance : (uint64_t)base + distance);
}

/* The `usual` value takes no room. Another is kept as its distance from `base`, if it can be in units. */
INLINE void code_number(struct coder *coder, struct run *run, size_t field, int64_t usual, int64_t base,
                        int64_t unit)
{
    coder->fields |= UINT64_C(1) << field;
    coder->bit <<= 1;
    if (!coder->is_packing)
        run->numbers[field] = coder->surprises & coder->bit ? take_surprise(coder, base, unit) : usual;
    else if (run->numbers[field] != usual)
        put_surprise(coder, run->numbers[field], base, unit);
}

#define CODE(field, usual, base, unit) code_number(coder, run, NUMBER_INDEX(field), usual, base, unit)

/* Stores hold this list. Those that most often surprise come first, which keeps the mask short. */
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
}

/* The mask's lowest bit is clear, whereas pack_run() sets it for the job. */
#define HAS_NO_NAME 2
#define HAS_NO_HOSTS 4
#define HAS_MORE 8
#define SHORT_TEXTS (TEXT_BIT(name) | TEXT_BIT(hosts))

void run_detail_pack(GString *out, const struct run *run, int64_t until)
{
    char bytes[(RUN_NUMBERS + 1) * LONGEST_NUMBER], mask[LONGEST_NUMBER];
    struct coder coder = { true, .fields = NUMBER_BIT(job) | SHORT_TEXTS | PROFILE_FIELDS, .bit = HAS_MORE,
                           .out = bytes };

    code_numbers(&coder, (struct run *)run, until);
    if (coder.is_broken) {
        pack_run(g_string_truncate(out, 0), run, ~PROFILE_FIELDS);
        return;
    }
    bool has_more = run_known_among(run, ~coder.fields) || run->weak || run->early;
    size_t numbers = (size_t)(coder.out - bytes), name = run->name ? strlen(run->name) + 1 : 0,
           hosts = run->hosts ? strlen(run->hosts) + 1 : 0;
    size_t masks = (size_t)(put_number(mask, coder.surprises | (name ? 0 : HAS_NO_NAME) |
                                                 (hosts ? 0 : HAS_NO_HOSTS) | (has_more ? HAS_MORE : 0)) -
                            mask);
    char *end = g_string_set_size(out, masks + numbers + name + hosts)->str;

    end = mempcpy(mempcpy(end, mask, masks), bytes, numbers);
    if (name)
        end = mempcpy(end, run->name, name);
    if (hosts)
        memcpy(end, run->hosts, hosts);
    if (has_more)
        pack_run(out, run, ~coder.fields);
}

bool run_detail_unpack(struct bytes bytes, int64_t job, int64_t until, struct run *run)
{
    struct coder coder = { .bit = HAS_MORE, .in = bytes };

    if (bytes.length > 0 && (*bytes.data & 1))
        return unpack_run(&bytes, run);
    if (!unpack_number(&coder.in, &coder.surprises))
        return false;
    run->job = job;
    code_numbers(&coder, run, until);
    return !coder.is_broken && (coder.surprises & HAS_NO_NAME || unpack_text(&coder.in, &run->name)) &&
           (coder.surprises & HAS_NO_HOSTS || unpack_text(&coder.in, &run->hosts)) &&
           (!(coder.surprises & HAS_MORE) || unpack_run(&coder.in, run));
}
