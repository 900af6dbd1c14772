#include "server/openapi.h"

#include "features/operations.h"
#include "model/shape.h"
#include "server/exchange.h"

static json_t *schema_of(const struct parameter *parameter)
{
    g_autofree char *text = parameter_help(parameter);
    g_autofree char *help = g_strconcat(parameter->value_name ? parameter->value_name : "",
                                        parameter->value_name ? ": " : "", text, NULL);

    return json_pack("{ssss}", "type", parameter->value_name ? "string" : "boolean", "description", help);
}

static json_t *row_schema(const struct operation *operation)
{
    g_autoptr(table_t) fields = table_new();
    json_t *properties = json_object();

    table_add_column(fields, (struct column){ "field", COLUMN_TEXT });
    table_add_column(fields, (struct column){ "meaning", COLUMN_TEXT });
    if (operation->describe_fields)
        operation->describe_fields(fields);
    for (size_t i = 0; i < table_rows(fields); i++)
        json_object_set_new(properties, table_row(fields, i)[0].text,
                            json_pack("{ss}", "description", table_row(fields, i)[1].text));
    return json_pack("{ssso}", "type", "object", "properties", properties);
}

static json_t *responses_of(const struct operation *operation)
{
    return json_pack("{s{ss s{s{s{ssso}} s{s{ss}}}} s{ss}}", "200", "description",
                     "An object for each row. Unknown is null. The header Corehour-Notes has any remarks.",
                     "content", "application/json", "schema", "type", "array", "items", row_schema(operation),
                     "text/csv", "schema", "type", "string", "default", "$ref",
                     "#/components/responses/error");
}

static json_t *describe(const struct operation *operation, const struct operation_help *help)
{
    json_t *listed = json_array(), *properties = json_object();
    json_t *method =
        json_pack("{ssssssso}", "operationId", operation->name, "summary", help->summary, "x-permission",
                  permission_names[operation->permission], "responses", responses_of(operation));

    for (size_t i = 0; i < help->parameters->len; i++) {
        const struct parameter *parameter = help->parameters->pdata[i];
        json_object_set_new(properties, parameter->name, schema_of(parameter));
        json_array_append_new(listed, json_pack("{ssssso}", "name", parameter->name, "in", "query", "schema",
                                                schema_of(parameter)));
    }
    g_autoptr(json_t) body = json_pack("{s{s{s{ssso}}}}", "content", "application/x-www-form-urlencoded",
                                       "schema", "type", "object", "properties", properties);
    bool reads = operation->transaction == READS;
    json_object_set(method, reads ? "parameters" : "requestBody", reads ? listed : body);
    json_decref(listed);
    return json_pack("{so}", reads ? "get" : "post", method);
}

static json_t *components(void)
{
    return json_pack("{s{s{ssss} s{ssssss}} s{s{ss s{s{s{ss s{s{ss}}}}}}}}", "securitySchemes", "token",
                     "type", "http", "scheme", "bearer", "session", "type", "apiKey", "in", "cookie", "name",
                     SESSION_COOKIE, "responses", "error", "description",
                     "400 or 422: wrong parameters or input. 401: no identity. 403: not allowed. 409: "
                     "refused by policy or "
                     "funds. 500: failed. 503: too busy.",
                     "content", "application/json", "schema", "type", "object", "properties", "error", "type",
                     "string");
}

void openapi_write(GString *out, GHashTable *help)
{
    json_t *paths = json_object();

    for (const struct operation *const *each = operations_all(); *each; each++) {
        const struct operation *operation = *each;
        g_autofree char *path = g_strconcat(API_PREFIX, operation->name, NULL);
        json_object_set_new(paths, path, describe(operation, g_hash_table_lookup(help, operation->name)));
    }
    g_autoptr(json_t) document = json_pack("{ss s{ssss} so s[{s[]}{s[]}] so}", "openapi", "3.0.3", "info",
                                           "title", "corehour", "version", COREHOUR_VERSION, "paths", paths,
                                           "security", "token", "session", "components", components());
    g_autofree char *text = json_dumps(document, JSON_INDENT(1));
    g_string_append(out, text);
}
