#include "model/shape.h"

/* Beyond any real size or time, and small enough that sums and scalings of a few cannot overflow. */
#define LARGEST_QUANTITY (INT64_C(1) << 50)

#define MEMBER(type, object, field) G_STRUCT_MEMBER(type, object, (field)->offset)

void *shape_new(const struct shape *shape)
{
    void *object = g_malloc0(shape->size);

    for (const struct field *field = shape->fields; field->name; field++) {
        if (field->kind == FIELD_QUANTITY)
            MEMBER(int64_t, object, field) = UNKNOWN;
        else if (field->kind == FIELD_LIST)
            MEMBER(GPtrArray *, object, field) = g_ptr_array_new_with_free_func(field->items->free);
    }
    return object;
}

void shape_free(const struct shape *shape, void *object)
{
    if (!object)
        return;
    for (const struct field *field = shape->fields; field->name; field++) {
        if (field->kind == FIELD_TEXT)
            g_free(MEMBER(char *, object, field));
        else if (field->kind == FIELD_LIST)
            g_ptr_array_unref(MEMBER(GPtrArray *, object, field));
    }
    g_free(object);
}

void *shape_copy(const struct shape *shape, const void *object)
{
    void *copy = shape_new(shape);

    for (const struct field *field = shape->fields; field->name; field++) {
        if (field->kind == FIELD_TEXT) {
            MEMBER(char *, copy, field) = g_strdup(MEMBER(char *, object, field));
        } else if (field->kind == FIELD_QUANTITY) {
            MEMBER(int64_t, copy, field) = MEMBER(int64_t, object, field);
        } else if (field->kind == FIELD_FLAG) {
            MEMBER(bool, copy, field) = MEMBER(bool, object, field);
        } else {
            const GPtrArray *list = MEMBER(GPtrArray *, object, field);
            for (size_t i = 0; i < list->len; i++)
                g_ptr_array_add(MEMBER(GPtrArray *, copy, field), shape_copy(field->items, list->pdata[i]));
        }
    }
    return copy;
}

json_t *json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    return valid ? json_string(valid) : json_null();
}

static json_t *list_to_json(const struct shape *items, const GPtrArray *list)
{
    json_t *array = list->len ? json_array() : NULL;

    for (size_t i = 0; i < list->len; i++)
        json_array_append_new(array, shape_to_json(items, list->pdata[i]));
    return array;
}

static json_t *field_to_json(const struct field *field, const void *object)
{
    switch (field->kind) {
    case FIELD_TEXT:
        return MEMBER(char *, object, field) ? json_text(MEMBER(char *, object, field)) : NULL;
    case FIELD_QUANTITY:
        return is_known(MEMBER(int64_t, object, field)) ? json_integer(MEMBER(int64_t, object, field)) : NULL;
    case FIELD_FLAG:
        return MEMBER(bool, object, field) ? json_true() : NULL;
    default:
        return list_to_json(field->items, MEMBER(GPtrArray *, object, field));
    }
}

json_t *shape_to_json(const struct shape *shape, const void *object)
{
    json_t *json = json_object();

    for (const struct field *field = shape->fields; field->name; field++) {
        json_t *value = field_to_json(field, object);
        if (value)
            json_object_set_new_nocheck(json, field->name, value);
    }
    return json;
}

void *shape_from_json(const struct shape *shape, const json_t *json)
{
    void *object = shape_new(shape);

    for (const struct field *field = shape->fields; field->name; field++) {
        const json_t *value = json_object_get(json, field->name);
        json_int_t number = json_is_integer(value) ? json_integer_value(value) : UNKNOWN;
        if (field->kind == FIELD_TEXT)
            MEMBER(char *, object, field) = g_strdup(json_string_value(value));
        else if (field->kind == FIELD_QUANTITY && number >= 0 && number <= LARGEST_QUANTITY)
            MEMBER(int64_t, object, field) = number;
        else if (field->kind == FIELD_FLAG)
            MEMBER(bool, object, field) = json_is_true(value);
        else if (field->kind == FIELD_LIST)
            for (size_t i = 0; i < json_array_size(value); i++)
                g_ptr_array_add(MEMBER(GPtrArray *, object, field),
                                shape_from_json(field->items, json_array_get(value, i)));
    }
    return object;
}

void set_text(char **field, const char *text)
{
    char *copy = g_strdup(text);

    g_free(*field);
    *field = copy;
}
