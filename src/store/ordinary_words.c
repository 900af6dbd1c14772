#include "store/ordinary_words.h"

#include <glib.h>
#include <string.h>

/* No list can be whole. So `user erase` also shows each text before it changes, and has --texts. */
/* clang-format off */
static const char *const common_words[] = {
    "account", "admin", "all", "and", "any", "app", "april", "archive", "art", "august", "backup", "bank",
    "batch", "big", "bill", "bio", "book", "build", "but", "cash", "chem", "class", "cloud", "cluster",
    "code", "compute", "core", "course", "cpu", "credit", "data", "day", "debug", "default", "demo", "dev",
    "disk", "doctor", "due", "end", "extra", "fair", "fast", "fee", "file", "for", "free", "fund",
    "general", "git", "gpu", "grant", "group", "guest", "help", "high", "home", "hour", "hpc", "job",
    "july", "june", "key", "king", "lab", "large", "law", "license", "licence", "link", "local", "log",
    "login", "long", "low", "main", "manager", "march", "mark", "master", "math", "max", "may", "med",
    "mem", "memory", "min", "month", "net", "new", "node", "none", "not", "note", "office", "old", "one",
    "open", "operator", "out", "page", "pay", "per", "power", "price", "prod", "project", "provisional",
    "public", "queue", "rack", "rate", "ray", "refund", "research", "root", "run", "school", "science",
    "scratch", "server", "service", "shared", "short", "slurm", "small", "software", "spring", "staff",
    "storage", "student", "sum", "summer", "support", "sys", "system", "tape", "tax", "team", "temp",
    "test", "the", "time", "tmp", "total", "training", "trial", "two", "unit", "use", "user", "was", "web",
    "week", "will", "winter", "work", "year", "young", NULL,
};
static const char *const roles[] = {
    "admin", "adviser", "advisor", "approver", "contact", "head", "investigator", "lead", "leader", "manager",
    "mentor", "owner", "pi", "pis", "professor", "requester", "sponsor", "supervisor", "user", NULL,
};
/* clang-format on */

bool word_is_ordinary(const char *word)
{
    g_autofree char *lower = g_ascii_strdown(word, -1);

    return strlen(word) <= 2 || !word[strspn(word, "0123456789-_.")] || g_strv_contains(common_words, lower);
}

/* The last word decides, since `pi_department` has no people. */
bool attribute_names_people(const char *attribute)
{
    const char *last = strrchr(attribute, '_');

    return g_strv_contains(roles, last ? last + 1 : attribute);
}
