/* A small XML document as a tree. */
#pragma once

#include <glib.h>

typedef struct xml {
    char *name;
    char *label; /* its `name` attribute */
    GString *text;
    GPtrArray *children;
    struct xml *parent;
} xml_t;

xml_t *xml_parse(const char *text, GError **error);
void xml_free(xml_t *element);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xml_t, xml_free)

/* The elements of that name at any depth below `element`, in order. The array borrows them. */
GPtrArray *xml_all(const xml_t *element, const char *name);

/* The text of the first child of that name, or NULL. */
const char *xml_text(const xml_t *element, const char *name);

/* The same among those with this label. */
const char *xml_labelled(const xml_t *element, const char *name, const char *label);
