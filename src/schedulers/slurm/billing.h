/* Rates from Slurm's own settings: slurm.conf, `scontrol show`, and `sacctmgr show qos -P` or `dump`. */
#pragma once

#include "base/error.h"
#include "model/rate.h"

/* Appends to arrays of struct rate, whose texts are put in `texts`, and of notes to free. */
bool slurm_read_billing(const char *text, GArray *rates, GStringChunk *texts, GPtrArray *notes,
                        GError **error);
