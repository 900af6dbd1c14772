#include "base/error.h"

GQuark corehour_error_quark(void)
{
    return g_quark_from_static_string("corehour-error");
}
