/* Status names and the per-thread error message. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define STATUS_ROW(name, meaning) {#name, meaning},
static const struct {
    const char *name, *meaning;
} statuses[] = {RY_STATUS_LIST(STATUS_ROW)};

enum { STATUS_COUNT = sizeof statuses / sizeof *statuses };

static _Thread_local char message[RYI_MESSAGE_BYTES];

void ryi_error_set(const char *format, ...)
{
    char text[RYI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}

const char *ry_error_message(void)
{
    return message;
}

const char *ry_status_name(ry_status status)
{
    return (unsigned)status < STATUS_COUNT ? statuses[status].name : "RY_UNKNOWN_STATUS";
}

const char *ry_status_meaning(ry_status status)
{
    return (unsigned)status < STATUS_COUNT ? statuses[status].meaning : "not a Rankyard status";
}
