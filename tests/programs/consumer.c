/* A user's program, built as C and as C++ against the installed library. Prints a dot product and a GEMM. */
#include <rankyard.h>

#include <stdio.h>

int main(void)
{
    const ry_options options = RY_OPTIONS_INIT;
    ry_runtime *rt;
    MPI_Init(NULL, NULL);
    RY_CHECK(runtime_init(MPI_COMM_WORLD, &options, &rt));

    const double x[] = {1, 2, 3}, y[] = {4, 5, 6}, one = 1, zero = 0;
    double dot, product;
    RY_CHECK(ry_dot(rt, RY_F64, 3, x, y, &dot));
    RY_CHECK(ry_gemm(rt, RY_F64, 'T', 'N', 1, 1, 3, &one, x, 3, y, 3, &zero, &product, 1));
    printf("%g %g\n", dot, product);

    RY_CHECK(runtime_finalize(rt));
    MPI_Finalize();
    return 0;
}
