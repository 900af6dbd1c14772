#include "features/requests/notices.h"

#include "features/outbox/queue.h"
#include "features/projects/visibility.h"
#include "features/requests/extension.h"
#include "features/requests/terms.h"

#define PROJECT_PAGE "project?name={project}"

/* The caller frees the text, which is empty for an amount that is not there. */
static GString *credits_text(bool is_there, int64_t amount)
{
    GString *text = g_string_new(NULL);

    if (is_there)
        append_amount(text, amount);
    return text;
}

/* Marks a note's further lines, so that they cannot pass for the mail's own. The caller frees the result. */
static char *quoted(const char *note)
{
    g_auto(GStrv) lines = g_strsplit(note ? note : "", "\n", -1);

    return g_strjoinv("\n> ", lines);
}

void request_tell_of_asking(const struct request *request, books_t *books, const struct credit_request *asked)
{
    const bool is_for_time = request_is_for_time(asked);
    const char *payer = books_payer(books, asked->project, books->now);
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, asked->id);
    g_autofree char *wanted = terms_text(request, &asked->asked);
    g_autofree char *note = quoted(asked->note);
    g_autoptr(GPtrArray) deposits = is_for_time ? extension_find(books, asked, &asked->asked, NULL) : NULL;
    g_autoptr(GString) extends =
        credits_text(deposits != NULL, deposits ? extension_credits(books, deposits, asked->asked.until) : 0);
    g_autoptr(GString) balance =
        credits_text(texts_are_same(payer, asked->project), books_funds(books, asked->project).balance);
    const struct notice notice = {
        .name = { .kind = NOTICE_REQUEST, .project = asked->project, .key = id },
        .text = "request_new",
        .facts = FACTS({ "id", id }, { "asked_by", asked->asked_by }, { "asked", wanted }, { "note", note },
                       { "extends", extends->str }, { "balance", balance->str },
                       { "payer", is_for_time ? NULL : payer_to_be_replaced(books, asked->project) }),
        .page = PROJECT_PAGE,
    };

    notice_queue(request, &notice, books->now);
}

void request_tell_of_outcome(const struct request *request, const struct credit_request *decided)
{
    const bool is_approved = decided->state == REQUEST_APPROVED;
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, decided->id);
    g_autofree char *wanted = terms_text(request, &decided->asked);
    g_autofree char *granted = is_approved ? terms_text(request, &decided->granted) : NULL;
    g_autoptr(GString) extends = credits_text(is_known(decided->extended), decided->extended);
    g_autofree char *answer = quoted(decided->answer);
    struct notice notice = {
        .name = { .kind = NOTICE_REQUEST, .project = decided->project, .key = id },
        .text = is_approved ? "request_approved" : "request_declined",
        .facts = FACTS({ "id", id }, { "asked_by", decided->asked_by }, { "asked", wanted },
                       { "granted", granted }, { "extends", extends->str },
                       { "decided_by", decided->decided_by }, { "answer", answer }),
        .page = PROJECT_PAGE,
    };

    /* With no user, the name is that of the administrators' notice. */
    outbox_withdraw(request->store, &notice.name);
    if (decided->state == REQUEST_WITHDRAWN)
        return;
    notice_queue_for_managers(request, &notice, decided->decided_at);
    /* Whoever asked may manage a project further up than the nearest, or none any more. */
    notice.name.user = decided->asked_by;
    if (highest_managed_by(request->store, decided->asked_by, decided->project))
        notice_queue(request, &notice, decided->decided_at);
}
