/* Warnings and notes, on stderr or through the program's handler. */
#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void ryi_log(const ry_options *options, ry_log_level level, const char *format, ...)
{
    if (options->log == RY_LOG_NONE || (level == RY_LOG_INFO && options->log != RY_LOG_INFO))
        return;
    char text[RYI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (options->log_handler != NULL) {
        options->log_handler(options->log_context, level, text);
        return;
    }
    /* One write per line, so that ranks do not interleave. */
    fprintf(stderr, "rankyard: %s%s\n", level == RY_LOG_WARNING ? "warning: " : "", text);
}

void ryi_log_lines(const ry_options *options, const char *lines)
{
    if (options->log_handler == NULL) {
        /* fprintf would cut a long text into several writes. */
        fputs(lines, stderr);
        return;
    }
    for (const char *end; (end = strchr(lines, '\n')) != NULL; lines = end + 1) {
        char line[RYI_MESSAGE_BYTES];
        snprintf(line, sizeof line, "%.*s", (int)(end - lines), lines);
        options->log_handler(options->log_context, RY_LOG_INFO, line);
    }
}
