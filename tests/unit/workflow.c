#include "model/workflow.h"

static void test_names(void)
{
    static const char *const cases[][2] = {
        { "snakejob.bowtie2.17.sh", "snakejob.bowtie2" },
        { "smk-align-sample=A1,unit=2", "smk-align" },
        { "smk-all-", "smk-all" },
        { "3f2a9c1e-abcd-4bad-face-0123456789ab", "(generated)" },
        { "rna_3f2a9c1e-abcd-4bad-face-0123456789ab", "rna" },
        { "nf-NFCORE_RNASEQ_BOWTIE2_(liver_1)", "nf-NFCORE_RNASEQ_BOWTIE2" },
        { "nf-FASTQC_(cut sho", "nf-FASTQC" },
        { "nf-align2_14", "nf-align2" },
        { "nf-align2", "nf-align2" },
        { "nf-", "nf-" },
        { "cromwell_0f3a9c1e_Step2", "cromwell_Step2" },
        { "cromwell_abcdefab_Step2", "cromwell_Step2" },
        { "run_017", "run" },
        { "run17", "run" },
        { "17_run", "run" },
        { "run(3).sh", "run.sh" },
        { "align_9f86d081.sh", "align.sh" },
        { "align_abcdefabcdefabcd", "align" },
        { "md_2025-03-01_T300K_lr0.01", "md_TK_lr" },
        { "tmp.aB3xYz9Q", "tmp" },
        { "12345", "(generated)" },
        { "h2o-3d bam2fastq decade", "h2o-3d bam2fastq decade" },
        { "_größe_2", "_größe" },
        { "sys/dashboard/sys/bc_jupyter", "sys/dashboard/sys/bc_jupyter" },
        { "", NULL },
        { NULL, NULL },
    };
    g_autoptr(GString) buffer = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(workflow_of_name(cases[i][0], buffer), ==, cases[i][1]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/workflow/names", test_names);
    return g_test_run();
}
