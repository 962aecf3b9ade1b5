/* rankyard-info --check: each check runs a service on known data, and compares with a closed form. */
#ifndef INFO_CHECK_H
#define INFO_CHECK_H

#include <rankyard.h>

#include <complex.h>
#include <stdbool.h>

enum { CHECK_MOST_ARRAYS = 12, CHECK_DETAIL_BYTES = 512 };

/* The ranks' verdict is the last of these that any has. */
typedef enum check_verdict { CHECK_OK, CHECK_SKIPPED, CHECK_FAILED } check_verdict;

typedef struct check {
    ry_runtime *rt;
    int rank, ranks;
    check_verdict verdict;
    char detail[CHECK_DETAIL_BYTES];
    bool may_be_absent; /* RY_ERR_UNSUPPORTED is then a reason to skip. */
    void *arrays[CHECK_MOST_ARRAYS];
    int array_count;
} check;

/* This rank's part of an array of RY_F64 or RY_CF64, given by a formula for each element. */
typedef struct check_array {
    ry_type type;
    int64_t count;
    double complex (*element)(const void *shape, int64_t index);
    const void *shape;
} check_array;

/* check_steps.c. Only the first verdict other than CHECK_OK counts. */
void check_conclude(check *c, check_verdict verdict, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void check_status(check *c, ry_status status);
void check_number(check *c, const char *what, double found, double expected);

/* The rest are collective, and do nothing once any rank has stopped, so that none is left waiting. */
bool check_goes_on(check *c);
#define CHECK_CALL(c, call) (check_goes_on(c) ? check_status((c), (call)) : (void)0)

/* Arrays in the back end's memory, which last until check_free_arrays. An output starts as NaNs. */
void *check_input(check *c, check_array array);
void *check_output(check *c, check_array array);
void check_compare(check *c, const char *what, const void *found, check_array expected);
void check_free_arrays(check *c);

/* The checks. */
void check_memory(check *c);
void check_reductions(check *c);
void check_local_fft(check *c);
void check_distributed_fft(check *c);
void check_convolution(check *c);
void check_local_gemm(check *c);
void check_block_cyclic_gemm(check *c);
void check_stripes(check *c);

/* check.c: starts MPI, runs them all with `seconds` for each, and returns the exit status. */
int check_job(bool json, int seconds);

#endif
