/* A job's workflow: its name without what varies between the like jobs of a pipeline or a sweep. */
#pragma once

#include <glib.h>

/* The workflow of a name that is nothing but numbers and hashes. */
#define GENERATED_NAME_LABEL "(generated)"

/*
 * Puts the workflow into the buffer and returns that text. A job with no name gives NULL.
 *
 *   snakejob.bowtie2.17.sh       snakejob.bowtie2     Snakemake
 *   smk-align-sample=A1          smk-align            its usual cluster profile
 *   nf-RNASEQ_FASTQC_(liver_1)   nf-RNASEQ_FASTQC     Nextflow
 *   cromwell_0f3a9c1e_Step2      cromwell_Step2       Cromwell
 *   run_017, align_9f86d081.sh   run, align.sh        any other loses its numbers and hashes
 *
 * The engines name the step, so a number in that is kept.
 */
const char *workflow_of_name(const char *name, GString *buffer);
