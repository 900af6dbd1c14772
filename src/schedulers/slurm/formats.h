/* The forms in which Slurm logs or exports its jobs. */
#pragma once

#include "logs/format.h"

extern const struct format sacct_format;         /* sacct --parsable2, and what spreadsheets make of that */
extern const struct format sacct_aligned_format; /* sacct's default output, in columns */
extern const struct format sacct_json_format;    /* sacct --json */
extern const struct format jobcomp_format;       /* the text file of the jobcomp/filetxt plugin */
extern const struct format jobacct_format; /* the text file of the old accounting_storage/filetxt plugin */
