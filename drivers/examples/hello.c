/* Starts the runtime, makes one call to each service, and checks the answers. */
#include <rankyard.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, ranks;
    ry_runtime *rt;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    RY_CHECK(runtime_init(MPI_COMM_WORLD, NULL, &rt));

    const double x[4] = {1, 2, 3, 4}, one = 1, zero = 0;
    double dot, square[4], spectrum[4];
    void *a; /* On this rank's GPU, if it has one. */
    RY_CHECK(ry_alloc(rt, sizeof x, &a));
    RY_CHECK(ry_copy(rt, a, x, sizeof x));
    RY_CHECK(ry_dot(rt, RY_F64, 4, a, a, &dot)); /* Over all ranks. */
    RY_CHECK(ry_gemm(rt, RY_F64, 'N', 'N', 2, 2, 2, &one, a, 2, a, 2, &zero, square, 2));
    RY_CHECK(ry_fft(rt, RY_CF64, 1, (int64_t[]){2}, RY_FFT_FORWARD, a, spectrum));

    const int right = dot == 30.0 * ranks && square[3] == 22 && spectrum[0] == 4 && spectrum[3] == -2;
    printf("rank %d of %d: dot %g, gemm %g, fft %g%+gi: %s\n", rank, ranks, dot, square[3], spectrum[0],
           spectrum[1], right ? "ok" : "WRONG");
    RY_CHECK(ry_free(rt, a));
    RY_CHECK(runtime_finalize(rt));
    MPI_Finalize();
    return !right;
}
