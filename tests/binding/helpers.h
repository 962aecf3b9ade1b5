/* What the binding tests share: a controlled environment, data files and sets. */
#ifndef TEST_BINDING_HELPERS_H
#define TEST_BINDING_HELPERS_H

#include "tests/support/support.h"
#include "topo/set.h"

#include <glob.h>

/* Removes every launcher's variables and Rankyard's, then sets those in "A=1 B=2". */
void set_environment(const char *assignments);

/* A path under the source directory; the next call overwrites it. */
const char *source_path(const char *relative);

/* The files that match under ../shared/data, to be freed with globfree. Skips the test if there are none. */
glob_t shared_files(const char *pattern);

/* The calling thread's affinity. */
ryi_set thread_affinity(void);

/* As "0-3,8"; the next call overwrites it. */
const char *listed(const ryi_set *set);

#endif
