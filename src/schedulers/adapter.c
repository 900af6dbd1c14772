#include "schedulers/adapter.h"

bool is_plain_name(const char *text)
{
    static const char allowed[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-+@[]";

    return text && g_ascii_isalnum(*text) && strlen(text) < 256 && !text[strspn(text, allowed)];
}
