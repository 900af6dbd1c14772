/*
 * Sends the server's operation batches made from the input, each twice, and asks for what they brought.
 * Compression would hide the lists of processes from the fuzzer, so most inputs are packed here.
 */
#include "fuzz.h"

#include "codec/agent_batch.h"
#include "codec/proc_pack.h"
#include "codec/wire_parts.h"
#include "features/operations.h"
#include "logs/pacct.h"
#include "store/store.h"
#include "support/history.h"

#include <zstd.h>

#define TIME_MS INT64_C(1700000000000)

static void compress(GString *out, struct bytes plain)
{
    g_string_set_size(out, ZSTD_compressBound(plain.length));
    g_string_set_size(out, ZSTD_compress(out->str, out->len, plain.data, plain.length, 1));
}

/* The kernel's records make lists that are sound, with any figures in them. */
static void pack_records(GString *out, struct bytes records, bool are_running)
{
    g_autoptr(proc_list_t) list = proc_list_new();

    pacct_decode(records.data, records.length / PACCT_RECORD, list);
    for (size_t i = 0; are_running && i < list->procs->len; i++)
        proc_at(list, i)->flags |= PROC_RUNNING;
    proc_pack(out, list);
}

static void make_batch(GString *out, uint8_t choice, struct bytes part, int64_t number)
{
    struct agent_batch batch = { .host = "n1",
                                 .version = "1",
                                 .problems = "",
                                 .stream = 1,
                                 .number = number,
                                 .time_ms = TIME_MS + number * 30000,
                                 .interval_ms = 30000 };
    g_autoptr(GString) packed = g_string_new(NULL);

    if (choice & 4)
        compress(packed, part);
    else
        pack_records(packed, part, choice % 4 == 2);
    g_autoptr(proc_list_t) list = proc_unpack(packed->str, packed->len);
    if (choice % 4 == 1) {
        batch.ended = bytes_of(packed);
        batch.records = list ? list->procs->len : 0;
    } else if (choice % 4 == 2) {
        batch.running = bytes_of(packed);
    } else {
        batch.jobs = part;
    }
    if (choice % 4 == 0)
        g_string_append_len(out, part.data, (gssize)part.length);
    else
        agent_batch_pack(out, &batch);
}

static void send_twice(store_t *store, const GString *batch)
{
    g_autofree char *wire_batch = wire_encode(bytes_of(batch));
    g_autoptr(params_t) params = params_new();
    g_autofree char *twice = g_strconcat(wire_batch, ",", wire_batch, NULL);
    g_autoptr(table_t) receipts = table_new();
    g_autoptr(GError) error = NULL;

    params_set(params, "batches", twice);
    /* Anything else would keep the batch at the head of its spool for ever. */
    if (!operation_call(operation_named("agent-report"),
                        &(struct request){ .store = store,
                                           .caller = { .user = "root", .is_administrator = true },
                                           .params = params },
                        receipts, &error))
        g_assert_error(error, COREHOUR_ERROR, ERROR_USAGE);
    else
        g_assert_cmpstr(table_row(receipts, 1)[RECEIPT_OUTCOME].text, !=, OUTCOME_TAKEN);
}

static void unpack_only(const GString *bytes)
{
    g_auto(agent_contents_t) contents = { 0 };
    struct agent_batch batch;

    if (agent_batch_open(bytes_of(bytes), &batch, NULL) && agent_batch_unpack(&batch, &contents, NULL))
        g_assert_cmpint(contents.ended->procs->len, ==, batch.records);
}

/* The input is up to eight of: a choice, a length and so many bytes. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The store is slow, so most inputs are only unpacked. */
    g_autoptr(store_t) store = size % 32 == 0 ? store_open_scratch(NULL) : NULL;

    for (int64_t number = 1; number <= 8 && size >= 2; number++) {
        g_autoptr(GString) batch = g_string_new(NULL);
        struct bytes part = { (const char *)data + 2, MIN(data[1], size - 2) };
        make_batch(batch, data[0], part, number);
        if (store)
            send_twice(store, batch);
        else
            unpack_only(batch);
        data += 2 + part.length;
        size -= 2 + part.length;
    }
    if (!store)
        return 0;
    g_free(ask_csv(store, "agent-list", ""));
    g_free(ask_csv(store, "procs", "by=user,job"));
    table_free(ask(store, NULL, "metrics", "", NULL));
    return 0;
}
