/* Warnings and notes, on stderr or through the program's handler. */
#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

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
