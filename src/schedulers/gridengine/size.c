/* Unlike everybody else's, Grid Engine's small letters are powers of 1000. */
#include "schedulers/gridengine/size.h"

#include "base/quantity.h"

#include <string.h>

int64_t gridengine_size(const char *text)
{
    static const char letters[] = "kmgt";
    static const int64_t units[] = { 1000, 1000000, 1000000000, 1000000000000 };
    int64_t bytes;

    if (!text)
        return UNKNOWN;
    const char *small = memchr(letters, text[strspn(text, G_CSET_DIGITS ".")], G_N_ELEMENTS(units));
    return (small ? scan_scaled(&text, units[small - letters], &bytes) : scan_size(&text, 1, &bytes))
               ? bytes
               : UNKNOWN;
}
