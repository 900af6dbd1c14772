#include "agent/sender.h"

#define LARGEST_SLOT 10000000
#define LONGEST_SEND_US 100000

int64_t sender_stagger_us(const struct sender *sender)
{
    const struct agent_settings *settings = sender->settings;
    /* Until the server has given it a slot, it cannot tell how many others have started with it. */
    int64_t slot = is_known(sender->slot) ? sender->slot : g_random_int_range(0, LARGEST_SLOT);
    /* Slots that are shorter than a send would only make a queue at the server. */
    int64_t slot_us = settings->slot_us > 0 ? MAX(settings->slot_us, 2 * sender->send_us) : 0;

    /* The last quarter of a round is left for retries. */
    int64_t sending_us = settings->interval_ms * 1000 * 3 / 4;
    return slot * slot_us % sending_us;
}

void sender_learn_slot(struct sender *sender, const table_t *receipts, int64_t took_us)
{
    const struct value slot = table_row(receipts, 0)[RECEIPT_SLOT];
    int64_t each_us = MIN(took_us / (int64_t)MAX(table_rows(receipts), 1), LONGEST_SEND_US);

    if (slot.kind == VALUE_INTEGER)
        sender->slot = CLAMP(slot.integer, 0, LARGEST_SLOT);
    /* A moving average keeps one slow send from moving every slot. */
    sender->send_us = sender->send_us ? (7 * sender->send_us + each_us) / 8 : each_us;
}

static void take_receipt(struct sender *sender, const struct value *receipt)
{
    const struct value reason = receipt[RECEIPT_REASON];
    bool is_refused = value_compare(receipt[RECEIPT_OUTCOME], value_text(OUTCOME_REFUSED)) == 0;

    if (is_refused)
        problems_note(sender->problems, TOPIC_BATCH, "the server refused a batch: %.300s",
                      reason.kind == VALUE_TEXT ? reason.text : "it gave no reason");
    spool_remove_oldest(sender->spool, is_refused);
}

static bool send_oldest(struct sender *sender, GError **error)
{
    g_autoptr(GString) batches = g_string_new(NULL);
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) receipts = table_new();
    size_t count = spool_pack_oldest(sender->spool, batches);

    if (count == 0)
        return true;
    params_set(params, "batches", batches->str);
    int64_t began_us = g_get_monotonic_time();
    if (!sender->remote.ask("agent-report", params, receipts, sender->remote.data, error))
        return false;
    /* A newer server may say more. */
    if (!table_has_shape(receipts, 1, MAX(receipts->columns->len, RECEIPT_COLUMNS), error))
        return false;
    sender_learn_slot(sender, receipts, g_get_monotonic_time() - began_us);
    for (size_t i = 0; i < MIN(count, table_rows(receipts)); i++)
        take_receipt(sender, table_row(receipts, i));
    return true;
}

/* An outage is logged when it begins and when it ends. */
static void note_outcome(struct sender *sender, const GError *error)
{
    if (error && !sender->is_failing)
        sender->problems->log("%s; the batches wait in %s", error->message, sender->settings->state_folder);
    else if (!error && sender->is_failing)
        sender->problems->log("the batches are taken again");
    sender->is_failing = error != NULL;
}

void sender_deliver(struct sender *sender, int64_t retries, int64_t until_us)
{
    int64_t failures = 0;

    while (spool_count(sender->spool) > 0) {
        g_autoptr(GError) error = NULL;
        bool is_sent = send_oldest(sender, &error);
        note_outcome(sender, error);
        int64_t next_us = g_get_monotonic_time();
        if (!is_sent) {
            failures++;
            next_us += (int64_t)(g_random_double() * 1000 * (double)sender->settings->retry_delay_ms);
        }
        if (failures > retries || next_us >= until_us || !sender->pause(next_us))
            return;
    }
}
