/* The option table: the caller's ry_options merged with RANKYARD_ variables. */
#ifndef RYI_OPTIONS_H
#define RYI_OPTIONS_H

#include "base/text.h"

#include <rankyard/options.h>

#include <stdbool.h>

/*
 * Fills `options` from `given` (or NULL) and the environment. It owns its strings; cache_dir stays NULL
 * only where the user has no home. Release it whatever the status.
 */
ry_status ryi_options_resolve(const ry_options *given, ry_options *options);

/* Warns of each RANKYARD_ variable that is not an option. */
void ryi_options_warn_unknown(const ry_options *options);

/* Whether the user has chosen OpenMP's thread count. */
bool ryi_options_openmp_is_sized(void);

/* Another library's variable; empty when unset. */
ryi_text ryi_options_foreign(const char *name);

void ryi_options_release(ry_options *options);

#endif
