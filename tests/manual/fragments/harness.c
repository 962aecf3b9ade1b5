/* Runs the manual's fragments on one runtime. */
#include "harness.h"

ry_runtime *rt;
int rank, ranks;

void *on_device(const void *values, size_t bytes)
{
    void *copy;
    RY_CHECK(ry_alloc(rt, bytes, &copy));
    RY_CHECK(ry_copy(rt, copy, values, bytes));
    return copy;
}

void *on_host(const void *values, size_t bytes)
{
    void *copy;
    RY_CHECK(ry_alloc_pinned(rt, bytes, &copy));
    RY_CHECK(ry_copy(rt, copy, values, bytes));
    return copy;
}

double *filled(int64_t count, double value)
{
    double values[count];
    for (int64_t i = 0; i < count; i++)
        values[i] = value;
    return on_device(values, sizeof values);
}

double value_at(const void *doubles, int64_t index)
{
    double value;
    RY_CHECK(ry_copy(rt, &value, (const double *)doubles + index, sizeof value));
    return value;
}

void expect(int holds, const char *condition, const char *function)
{
    if (!holds) {
        fprintf(stderr, "%s: %s is false on rank %d\n", function, condition, rank);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

/* The blocks that no function includes, which test_code lists. */
static void run_unclaimed_fragments(void)
{
#include "unclaimed.h"
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    RY_CHECK(runtime_init(MPI_COMM_WORLD, NULL, &rt));
    run_runtime_fragments();
    run_service_fragments();
    run_unclaimed_fragments();
    RY_CHECK(runtime_finalize(rt));
    return MPI_Finalize();
}
