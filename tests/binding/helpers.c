/* What the binding tests share. */
#include "tests/binding/helpers.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_ours(const char *entry)
{
    static const char *const prefixes[] = {"OMPI_COMM_", "MV2_", "MVP_",  "PMI",    "MPI_LOCAL",
                                           "PALS_",      "JSM_", "FLUX_", "SLURM_", "RANKYARD_"};
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (strncmp(entry, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

void set_environment(const char *assignments)
{
    char text[4096];
    for (size_t i = 0; environ[i] != NULL;) {
        snprintf(text, sizeof text, "%.*s", (int)strcspn(environ[i], "="), environ[i]);
        if (is_ours(text))
            unsetenv(text);
        else
            i++;
    }
    snprintf(text, sizeof text, "%s", assignments);
    for (char *rest = text, *value; (value = strsep(&rest, " \n")) != NULL;) {
        const char *name = strsep(&value, "=");
        if (value != NULL)
            setenv(name, value, 1);
    }
}

const char *source_path(const char *relative)
{
    static char path[PATH_MAX];
    const char *source = getenv("TEST_SOURCE_DIR");
    snprintf(path, sizeof path, "%s/%s", source != NULL ? source : ".", relative);
    return path;
}

glob_t shared_files(const char *pattern)
{
    char relative[256];
    glob_t files;
    snprintf(relative, sizeof relative, "../shared/data/%s", pattern);
    if (glob(source_path(relative), 0, NULL, &files) != 0) {
        printf("SKIPPED %s: there are no such files\n", relative);
        skip();
    }
    return files;
}

ryi_set thread_affinity(void)
{
    cpu_set_t affinity;
    ryi_set set = {0};
    assert_int_equal(sched_getaffinity(0, sizeof affinity, &affinity), 0);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET((size_t)cpu, &affinity))
            ryi_set_add(&set, cpu);
    return set;
}

const char *listed(const ryi_set *set)
{
    static char text[RYI_SET_TEXT_BYTES];
    ryi_set_format(set, text);
    return text;
}
