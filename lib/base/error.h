/* The one way to fail: record the cause for this thread and return its status. */
#ifndef RYI_ERROR_H
#define RYI_ERROR_H

#include <rankyard/status.h>

enum { RYI_MESSAGE_BYTES = 1024 };

#define RYI_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Replaces this thread's message. The arguments may include ry_error_message() itself. */
void ryi_error_set(const char *format, ...) RYI_PRINTF(1);

/* Records a cause and evaluates to `status`. The first code to see a failure calls it. */
#define RYI_FAIL(status, ...) (ryi_error_set(__VA_ARGS__), (ry_status)(status))

/* Returns from the enclosing function if `call` fails. */
#define RYI_TRY(call)                       \
    do {                                    \
        const ry_status ryi_tried = (call); \
        if (ryi_tried != RY_OK)             \
            return ryi_tried;               \
    } while (0)

/* Returns RY_ERR_ARGUMENT, with the given message, unless `condition` holds. */
#define RYI_REQUIRE(condition, ...)                        \
    do {                                                   \
        if (!(condition))                                  \
            return RYI_FAIL(RY_ERR_ARGUMENT, __VA_ARGS__); \
    } while (0)

#define RYI_REQUIRE_POINTER(pointer) RYI_REQUIRE((pointer) != NULL, "%s is NULL", #pointer)

#endif
