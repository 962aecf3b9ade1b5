/*
 * A CUDA MPI program that has adopted Rankyard. Its kernels, stream and cudaMalloc are as they were, and the
 * lines marked "new" are the whole change. It integrates 4 / (1 + x^2) from 0 to 1, which gives pi.
 */
#include <rankyard.h> /* new */

#include <cuda_runtime.h>
#include <mpi.h>

#include <cmath>
#include <cstdio>
#include <cstring>

constexpr int POINTS = 1 << 20, BLOCK = 256;

static void must(cudaError_t error)
{
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "adopt: %s\n", cudaGetErrorString(error));
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* The midpoint rule's terms, of which each rank has POINTS. */
__global__ void sample(double *terms, int rank, int ranks)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    const double width = 1.0 / POINTS / ranks, x = (double(rank) * POINTS + i + 0.5) * width;
    terms[i] = 4 * width / (1 + x * x);
}

__global__ void add(const double *terms, double *total)
{
    double sum = 0;
    for (unsigned i = threadIdx.x; i < POINTS; i += blockDim.x)
        sum += terms[i];
    atomicAdd(total, sum);
}

static double own_sum(const double *terms, cudaStream_t stream)
{
    double *total, sum;
    must(cudaMalloc(&total, sizeof *total));
    must(cudaMemsetAsync(total, 0, sizeof *total, stream));
    add<<<1, BLOCK, 0, stream>>>(terms, total);
    must(cudaGetLastError());
    must(cudaMemcpyAsync(&sum, total, sizeof sum, cudaMemcpyDeviceToHost, stream));
    must(cudaStreamSynchronize(stream));
    must(cudaFree(total));
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        const bool asked = strcmp(argv[1], "--help") == 0;
        fputs("Usage: adopt\nComputes pi with its own CUDA kernels and with Rankyard.\n",
              asked ? stdout : stderr);
        return asked ? 0 : 2;
    }
    int rank, ranks, device;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    ry_runtime *rt;                                       /* new */
    RY_CHECK(runtime_init(MPI_COMM_WORLD, nullptr, &rt)); /* new, in place of cudaSetDevice */

    double *terms, exact;
    cudaStream_t stream;
    must(cudaGetDevice(&device));
    must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    must(cudaMalloc(&terms, POINTS * sizeof *terms));
    sample<<<POINTS / BLOCK, BLOCK, 0, stream>>>(terms, rank, ranks);
    must(cudaGetLastError());

    /* Optional: a service takes the program's memory as it is, after the work on the program's stream. */
    RY_CHECK(ry_set_stream(rt, stream));                 /* new */
    RY_CHECK(ry_sum(rt, RY_F64, POINTS, terms, &exact)); /* new */

    const double own = own_sum(terms, stream);
    const bool right = fabs(own - M_PI) < 1e-10 && fabs(exact - M_PI) < 1e-12 && device == ry_get_device(rt);
    printf("rank %d of %d on device %d: own sum %.10f, ry_sum %.10f: %s\n", rank, ranks, device, own, exact,
           right ? "ok" : "WRONG");
    RY_CHECK(runtime_finalize(rt)); /* new */
    must(cudaFree(terms));
    must(cudaStreamDestroy(stream));
    MPI_Finalize();
    return !right;
}
