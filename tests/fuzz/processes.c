/* Takes the input for pacct records and for a packed list, and checks that the ways to sum them agree. */
#include "fuzz.h"

#include "codec/proc_pack.h"
#include "logs/pacct.h"
#include "model/proc_condense.h"
#include "store/proc_blocks.h"

static int64_t weight_of(const proc_list_t *list)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < list->procs->len; i++) {
        const struct proc *proc = proc_at(list, i);
        sum += (uint64_t)(proc->count + 3 * proc->user_cpu + 5 * proc->elapsed + 7 * proc->failures);
    }
    return (int64_t)sum;
}

static void check_list(const proc_list_t *list)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(proc_list_t) sums = proc_condense(list, EXPIRED_GRAIN, NULL, NULL);

    proc_pack(bytes, list);
    g_autoptr(proc_list_t) again = proc_unpack(bytes->str, bytes->len);
    g_assert_cmpint(blocks_checksum_of(again), ==, blocks_checksum_of(list));
    g_assert_cmpint(weight_of(sums), ==, weight_of(list));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct pacct_needs needs = {
        .commands = size % 2, .edges = size % 3 == 0, .grain = EXPIRED_GRAIN, .window = { 0, LAST_TIME }
    };
    g_autoptr(proc_list_t) list = proc_list_new(), sums = proc_list_new();
    g_autoptr(GArray) open = pacct_open_sums_new();
    g_autoptr(GString) compressed = g_string_new(NULL);

    g_assert_cmpint(pacct_decode(data, size / PACCT_RECORD, list), ==,
                    pacct_sum(data, size / PACCT_RECORD, &needs, open, sums));
    g_assert_cmpint(weight_of(sums), ==, weight_of(list));
    check_list(list);
    append_compressed(compressed, data, size);
    g_autoptr(proc_list_t) unpacked = proc_unpack(compressed->str, compressed->len);
    if (unpacked)
        check_list(unpacked);
    return 0;
}
