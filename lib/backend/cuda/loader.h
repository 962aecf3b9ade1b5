/* Opens NVIDIA's libraries by soname on first use. */
#ifndef RYI_CUDA_LOADER_H
#define RYI_CUDA_LOADER_H

#include <rankyard/status.h>

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/*
 * A library's calls are listed once, as CALLS(X), which makes both a struct of pointers and the names to
 * look up. Both expand the vendor's macros, so cuMemAlloc is cuMemAlloc_v2.
 */
#define RYI_CALL_POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define RYI_CALL_NAME(name) RYI_QUOTE(name),
#define RYI_QUOTE(name) #name

typedef struct ryi_library {
    const char *soname_13, *soname_12; /* In CUDA 13 and in CUDA 12. */
    const char *const *names;          /* Ends with NULL. */
    void *pointers;                    /* The struct to fill, in the order of `names`. */
    atomic_bool loaded;
} ryi_library;

/* Defines the loader `library` for the struct of pointers `api`. */
#define RYI_LIBRARY(library, api, CALLS, name_13, name_12)                            \
    ryi_library library = {.soname_13 = (name_13),                                    \
                           .soname_12 = (name_12),                                    \
                           .names = (const char *const[]){CALLS(RYI_CALL_NAME) NULL}, \
                           .pointers = &(api)}

/*
 * Prefers a copy that the program has loaded, then the newest that a driver of `driver_version` runs.
 * RY_ERR_UNSUPPORTED means that none is installed. Cheap once it has succeeded.
 */
ry_status ryi_library_load(ryi_library *library, int driver_version);

#endif
