/* Warnings and notes, on stderr or through the program's handler. */
#ifndef RYI_LOG_H
#define RYI_LOG_H

#include "base/error.h"

#include <rankyard/options.h>

/* Prints one line if options->log admits `level`. */
void ryi_log(const ry_options *options, ry_log_level level, const char *format, ...) RYI_PRINTF(3);

/* Prints lines that were asked for, whatever options->log is, and keeps them together. Each ends in a
 * newline. */
void ryi_log_lines(const ry_options *options, const char *lines);

#endif
