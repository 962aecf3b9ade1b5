/*
 * Usage: scenes STEPS...
 * Rank r plays the letters of argument r, or of the last:
 *   I F  start and end MPI
 *   w s  start a runtime on MPI_COMM_WORLD or MPI_COMM_SELF
 *   0 1  finalize the first or the second
 *   g d  multiply or sum, on the latest
 *   q e  queue copies on the double of libcuda, and check that it has no event left
 *   l    take the user's locale
 */
#include "tests/double/double.h"

#include <dlfcn.h>
#include <locale.h>
#include <rankyard.h>
#include <stdio.h>
#include <stdlib.h>

static void expect(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "scenes: expected %s\n", what);
    exit(EXIT_FAILURE);
}

static const double_record *record(void)
{
    return dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuda_double_record");
}

/* Each copy takes the double a second. It finishes none until it is waited for. */
static void queue_copies(ry_runtime *rt)
{
    enum { ROUNDS = 3, COPIES = 50 };
    char to[1000], from[sizeof to] = "";
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < COPIES; i++)
            RY_CHECK(ry_copy_async(rt, to, from, sizeof to, NULL));
        RY_CHECK(ry_copy_async(rt, to, from, sizeof to, DOUBLE_CAPTURING_STREAM));
        expect(record()->waits == round, "no wait in a call that only queues");
        RY_CHECK(ry_copy(rt, to, from, sizeof to));
    }
    expect(record()->events <= 2 * (COPIES + 2), "events to be reused");
}

static void play(char step)
{
    static ry_runtime *runtimes[2], *rt;
    static int count;
    const double one = 1;
    double result = 0;
    if (step == 'I')
        MPI_Init(NULL, NULL);
    if (step == 'F')
        MPI_Finalize();
    if (step == 'w' || step == 's') {
        RY_CHECK(runtime_init(step == 'w' ? MPI_COMM_WORLD : MPI_COMM_SELF, NULL, &rt));
        runtimes[count++ % 2] = rt;
    }
    if (step == '0' || step == '1')
        RY_CHECK(runtime_finalize(runtimes[step - '0']));
    if (step == 'g')
        RY_CHECK(ry_gemm(rt, RY_F64, 'N', 'N', 1, 1, 1, &one, &one, 1, &one, 1, &one, &result, 1));
    if (step == 'd')
        RY_CHECK(ry_sum(rt, RY_F64, 1, &one, &result));
    if (step == 'q')
        queue_copies(rt);
    if (step == 'e')
        expect(record()->events == 0, "no event to be left");
    if (step == 'l')
        expect(setlocale(LC_NUMERIC, "") != NULL && *localeconv()->decimal_point == ',', "a decimal comma");
}

int main(int argc, char **argv)
{
    int rank = 0;
    if (argc > 2)
        RY_CHECK(ry_world_rank(&rank));
    for (const char *step = argv[rank + 1 < argc ? rank + 1 : argc - 1]; *step != '\0'; step++)
        play(*step);
    return EXIT_SUCCESS;
}
