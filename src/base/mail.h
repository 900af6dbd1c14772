/* Writes a plain-text mail (RFC 5322 and MIME), such that no text in it can add a header or a recipient. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns true if the text is one bare address, which sendmail cannot take for an option, a file or a route.
 */
bool mail_is_address(const char *text);

/*
 * Reads "ann@example.org" or "Ann Lee <ann@example.org>". Returns the address, or NULL if the text is
 * neither. `name` may be NULL, and gets NULL if there is no name. The caller frees both.
 */
char *mail_split_sender(const char *text, char **name);

/* Its addresses must have passed mail_is_address(). Its other texts may hold anything. */
struct mail {
    const char *from, *from_name; /* the name may be NULL */
    const char *const *to;        /* ends with NULL */
    const char *to_name;          /* of the first; may be NULL */
    const char *subject, *body;
    const char *id; /* letters, digits and hyphens; the Message-ID adds the sender's domain */
    int64_t time;
};

/* Returns the address with its domain in ASCII, as mail servers want it. The caller frees it. */
char *mail_wire_address(const char *address);

/* Returns the mail as sendmail reads it, with plain newlines. The caller frees it. */
GString *mail_write(const struct mail *mail);
