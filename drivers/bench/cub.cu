/* CUB's DeviceReduce as a peer, in a shared object that nvcc builds and the benchmark opens if it can. */
#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace
{
constexpr size_t scratch_bytes = 1 << 20;
void *scratch, *pinned_result;

template <typename real> struct product {
    const real *x, *y;
    __host__ __device__ real operator()(int i) const
    {
        return x[i] * y[i];
    }
};

template <typename real> struct square {
    __host__ __device__ real operator()(real x) const
    {
        return x * x;
    }
};

template <typename real, typename iterator> int add(iterator terms, int n, double *result)
{
    size_t bytes = scratch_bytes;
    real *const sum = static_cast<real *>(pinned_result);
    cudaError_t status = cub::DeviceReduce::Sum(scratch, bytes, terms, sum, n);
    if (status == cudaSuccess)
        status = cudaStreamSynchronize(nullptr);
    *result = *sum;
    return status;
}

template <typename real> int reduce(int n, const real *x, const real *y, double *result)
{
    if (y == nullptr)
        return add<real>(x, n, result);
    if (y == x)
        return add<real>(thrust::make_transform_iterator(x, square<real>()), n, result);
    const thrust::counting_iterator<int> indices(0);
    return add<real>(thrust::make_transform_iterator(indices, product<real>{x, y}), n, result);
}
} // namespace

/* The sum of x * y, or of x when y is NULL. Both calls return a cudaError_t. */
extern "C" int bench_cub_reduce(bool single, int n, const void *x, const void *y, double *result)
{
    return single ? reduce(n, static_cast<const float *>(x), static_cast<const float *>(y), result)
                  : reduce(n, static_cast<const double *>(x), static_cast<const double *>(y), result);
}

/* Fails on a GPU that there is no code for. */
extern "C" int bench_cub_start()
{
    double nothing;
    cudaError_t status = cudaMalloc(&scratch, scratch_bytes);
    if (status == cudaSuccess)
        status = cudaMallocHost(&pinned_result, sizeof(double));
    return status != cudaSuccess ? status : bench_cub_reduce(false, 0, scratch, nullptr, &nothing);
}
