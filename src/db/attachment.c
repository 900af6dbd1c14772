#include "db/attachment.h"

#include "db/engine.h"

struct attachment {
    const struct attachment_type *type;
    void *state;
    bool is_suspended; /* it is from an earlier transaction */
};

static struct attachment attachment_at(const store_t *store, size_t index)
{
    return g_array_index(store->attachments, struct attachment, index);
}

void *attachment_get(store_t *store, const struct attachment_type *type)
{
    if (!store->attachments)
        store->attachments = g_array_new(FALSE, FALSE, sizeof(struct attachment));
    for (size_t i = 0; i < store->attachments->len; i++) {
        const struct attachment found = attachment_at(store, i);
        if (found.type != type)
            continue;
        g_array_index(store->attachments, struct attachment, i).is_suspended = false;
        if (!found.is_suspended || type->resume(store, found.state))
            return found.state;
        attachment_drop(store, type);
        break;
    }

    const struct attachment attachment = { .type = type, .state = g_malloc0(type->size) };
    g_array_append_val(store->attachments, attachment);
    if (type->init)
        type->init(store, attachment.state);
    return attachment.state;
}

static void free_state(struct attachment attachment)
{
    if (attachment.type->clear)
        attachment.type->clear(attachment.state);
    g_free(attachment.state);
}

void attachment_drop(store_t *store, const struct attachment_type *type)
{
    for (size_t i = 0; store->attachments && i < store->attachments->len; i++) {
        if (attachment_at(store, i).type == type) {
            free_state(attachment_at(store, i));
            g_array_remove_index(store->attachments, i);
            return;
        }
    }
}

void attachments_flush(store_t *store)
{
    for (size_t i = 0; store->attachments && i < store->attachments->len; i++) {
        const struct attachment attachment = attachment_at(store, i);
        if (attachment.type->flush)
            attachment.type->flush(store, attachment.state);
    }
}

void attachments_suspend(store_t *store)
{
    guint kept = 0;

    for (size_t i = 0; store->attachments && i < store->attachments->len; i++) {
        struct attachment attachment = attachment_at(store, i);
        attachment.is_suspended = true;
        if (attachment.type->resume)
            g_array_index(store->attachments, struct attachment, kept++) = attachment;
        else
            free_state(attachment);
    }
    if (store->attachments)
        g_array_set_size(store->attachments, kept);
}

void attachments_free(store_t *store)
{
    for (size_t i = 0; store->attachments && i < store->attachments->len; i++)
        free_state(attachment_at(store, i));
    g_clear_pointer(&store->attachments, g_array_unref);
}
