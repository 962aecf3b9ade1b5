/* Warnings and notes, on stderr. */
#ifndef RYI_LOG_H
#define RYI_LOG_H

#include "base/error.h"

#include <rankyard/options.h>

/* Prints one line if options->log admits `level`. */
void ryi_log(const ry_options *options, ry_log_level level, const char *format, ...) RYI_PRINTF(3);

#endif
