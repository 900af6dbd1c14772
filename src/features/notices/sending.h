/*
 * Hands one mail to sendmail. Its notices are claimed in one transaction before, which keeps other processes
 * off and fixes the Message-ID, and are marked in another after. Only a crash between the two repeats a mail.
 */
#pragma once

#include "features/notices/post.h"

enum outcome {
    MAIL_SENT,
    MAIL_TAKEN,     /* another process got to it first, or it was withdrawn */
    MAIL_REFUSED,   /* sendmail has failed */
    MAIL_UNSTARTED, /* sendmail could not be started */
    MAIL_TIMED_OUT, /* sendmail did not end, and may have taken it */
};

struct delivery {
    enum outcome outcome;
    char *failure; /* says why for the last three; the caller frees it */
};

/* Call it outside any transaction. It fails only if the store does. */
MUST_CHECK bool send_mail(const struct request *request, const struct outgoing *mail,
                          struct delivery *delivery, GError **error);
