/* The frame round every public call: the GPU's context, the profile, and wording or aborting on a failure. */
#ifndef RYI_CALL_H
#define RYI_CALL_H

#include "runtime/runtime.h"

typedef struct ryi_call {
    const ry_runtime *rt;
    const char *name;
    void *entered;
    bool is_watched, has_listener;
} ryi_call;

/* `rt` may be NULL. `name` is static. */
ryi_call ryi_call_begin(const ry_runtime *rt, const char *name);
ry_status ryi_call_end(const ryi_call *call, ry_status status);

/* The body of a public function. `work` is evaluated only if `handle` is not NULL. */
#define RYI_RETURN_FRAMED(handle, runtime, work)                                                        \
    do {                                                                                                \
        const ryi_call call = ryi_call_begin((handle) != NULL ? (runtime) : NULL, __func__);            \
        return ryi_call_end(&call,                                                                      \
                            (handle) != NULL ? (work) : RYI_FAIL(RY_ERR_ARGUMENT, #handle " is NULL")); \
    } while (0)

/* For a function whose handle is `rt`. */
#define RYI_RETURN_CALL(work) RYI_RETURN_FRAMED(rt, rt, work)

#endif
