/* A call to one of NVIDIA's libraries, as a row of words. */
#ifndef TEST_FAULTS_GPU_H
#define TEST_FAULTS_GPU_H

#include <rankyard.h>

#include <stdbool.h>
#include <stdint.h>

typedef uintptr_t word;

/* cuBLAS's longest call has 23. */
#define GPU_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x
#define GPU_PARAMETERS                                                                                      \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l, word m, \
        word n, word o, word p, word q, word r, word s, word t, word u, word v, word w, word x

typedef word gpu_function(GPU_PARAMETERS);

typedef struct gpu_pair {
    const char *kind, *acquire, *release;
    enum { PLAIN, INT_HANDLE, RELEASED_BY_ADDRESS } form;
} gpu_pair;

/* Whether the driver is the test double. */
extern bool gpu_is_dry;

/* The last call that would have spoiled a capture of the program's. */
extern const char *unsafe_call;

bool is_team_alarmed(const ry_runtime *runtime);

/* What then stands for the call `name`, whose library has `own`, or NULL. */
gpu_function *dry_function(const char *name, gpu_function *own, bool acquires);

#endif
