/* What checks are made of: verdicts on which the ranks agree, and arrays that follow a formula. */
#include "drivers/info/check.h"
#include "drivers/info/report.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Of an array's largest element. All checks are in double precision. */
static const double tolerance = 1e-11;

void check_conclude(check *c, check_verdict verdict, const char *format, ...)
{
    if (c->verdict != CHECK_OK)
        return;
    c->verdict = verdict;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(c->detail, sizeof c->detail, format, arguments);
    va_end(arguments);
}

void check_status(check *c, ry_status status)
{
    if (status != RY_OK)
        check_conclude(c, status == RY_ERR_UNSUPPORTED && c->may_be_absent ? CHECK_SKIPPED : CHECK_FAILED,
                       "%s", ry_error_message());
}

void check_number(check *c, const char *what, double found, double expected)
{
    if (!(fabs(found - expected) <= tolerance * fabs(expected)))
        check_conclude(c, CHECK_FAILED, "on rank %d, %s is %.15g, not %.15g", c->rank, what, found, expected);
}

bool check_goes_on(check *c)
{
    struct {
        int verdict, rank;
    } worst = {(int)c->verdict, c->rank};
    MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_2INT, MPI_MAXLOC, MPI_COMM_WORLD);
    c->verdict = (check_verdict)worst.verdict;
    if (c->verdict != CHECK_OK)
        MPI_Bcast(c->detail, sizeof c->detail, MPI_CHAR, worst.rank, MPI_COMM_WORLD);
    return c->verdict == CHECK_OK;
}

static size_t element_bytes(check_array array)
{
    return array.type == RY_CF64 ? sizeof(double complex) : sizeof(double);
}

static size_t bytes_of(check_array array)
{
    return (size_t)array.count * element_bytes(array);
}

void *check_input(check *c, check_array array)
{
    char *host = report_checked(malloc(bytes_of(array) + 1));
    for (int64_t i = 0; i < array.count; i++) {
        const double complex value = array.element(array.shape, i);
        memcpy(host + (size_t)i * element_bytes(array), &value, element_bytes(array));
    }
    void *device = NULL;
    CHECK_CALL(c, ry_alloc(c->rt, bytes_of(array), &device));
    CHECK_CALL(c, ry_copy(c->rt, device, host, bytes_of(array)));
    free(host);
    assert(c->array_count < CHECK_MOST_ARRAYS);
    return c->arrays[c->array_count++] = device;
}

static double complex not_a_number(const void *shape, int64_t index)
{
    (void)shape, (void)index;
    return NAN;
}

void *check_output(check *c, check_array array)
{
    array.element = not_a_number;
    return check_input(c, array);
}

void check_compare(check *c, const char *what, const void *found, check_array expected)
{
    double largest = 0;
    for (int64_t i = 0; i < expected.count; i++)
        largest = fmax(largest, cabs(expected.element(expected.shape, i)));
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    char *host = report_checked(calloc(bytes_of(expected) + 1, 1));
    CHECK_CALL(c, ry_copy(c->rt, host, found, bytes_of(expected)));
    for (int64_t i = 0; i < expected.count && c->verdict == CHECK_OK; i++) {
        double complex value = 0;
        memcpy(&value, host + (size_t)i * element_bytes(expected), element_bytes(expected));
        const double error = cabs(value - expected.element(expected.shape, i)) / largest;
        if (!(error <= tolerance))
            check_conclude(c, CHECK_FAILED, "on rank %d, element %lld of %s has a relative error of %.1e",
                           c->rank, (long long)i, what, error);
    }
    free(host);
}

void check_free_arrays(check *c)
{
    while (c->array_count > 0)
        check_status(c, ry_free(c->rt, c->arrays[--c->array_count]));
}
