/*
 * The steps between cuFFT's transforms in a convolution, in a shared object that nvcc builds. Each is bound
 * by memory, so a thread loads several complex numbers before it stores any. Calls return a cudaError_t.
 */
#include <cstddef>

namespace
{
constexpr unsigned threads = 256, per_thread = 4, per_block = threads * per_thread;

/* A stride in complex numbers for each of the two slower axes. */
struct strides {
    size_t plane, row;
};

template <typename pair, typename real> __device__ pair times(pair x, real m)
{
    return {x.x * m, x.y * m};
}

template <typename pair> __device__ pair times(pair x, pair m)
{
    return {x.x * m.x - x.y * m.y, x.x * m.y + x.y * m.x};
}

/* blockIdx.y is the field. */
template <typename pair, typename factor>
__global__ void multiply(pair *__restrict__ spectra, const factor *__restrict__ multiplier, size_t modes)
{
    pair *const spectrum = spectra + blockIdx.y * modes;
    const size_t first = size_t{blockIdx.x} * per_block + threadIdx.x;
    pair values[per_thread];
    factor factors[per_thread];
#pragma unroll
    for (unsigned i = 0; i < per_thread; i++) {
        if (first + i * threads < modes) {
            values[i] = spectrum[first + i * threads];
            factors[i] = multiplier[first + i * threads];
        }
    }
#pragma unroll
    for (unsigned i = 0; i < per_thread; i++)
        if (first + i * threads < modes)
            spectrum[first + i * threads] = times(values[i], factors[i]);
}

/* blockIdx.y is the plane, which has `count` numbers in rows of `width`. */
template <typename pair>
__global__ void copy_box(pair *__restrict__ to, strides to_strides, const pair *__restrict__ from,
                         strides from_strides, unsigned count, unsigned width)
{
    const unsigned first = blockIdx.x * per_block + threadIdx.x;
    pair values[per_thread];
#pragma unroll
    for (unsigned i = 0, at = first; i < per_thread; i++, at += threads)
        if (at < count)
            values[i] = from[blockIdx.y * from_strides.plane + at / width * from_strides.row + at % width];
#pragma unroll
    for (unsigned i = 0, at = first; i < per_thread; i++, at += threads)
        if (at < count)
            to[blockIdx.y * to_strides.plane + at / width * to_strides.row + at % width] = values[i];
}

dim3 blocks(size_t count, size_t planes)
{
    return dim3(static_cast<unsigned>((count + per_block - 1) / per_block), static_cast<unsigned>(planes));
}

template <typename pair, typename factor>
int launch_multiply(void *spectra, const void *multiplier, size_t modes, size_t fields)
{
    multiply<<<blocks(modes, fields), threads>>>(static_cast<pair *>(spectra),
                                                 static_cast<const factor *>(multiplier), modes);
    return cudaGetLastError();
}

template <typename pair>
int launch_copy(const size_t *box, void *to, const size_t *to_extents, const void *from,
                const size_t *from_extents)
{
    const size_t count = box[1] * box[2];
    copy_box<<<blocks(count, box[0]), threads>>>(
        static_cast<pair *>(to), strides{to_extents[1] * to_extents[2], to_extents[2]},
        static_cast<const pair *>(from), strides{from_extents[1] * from_extents[2], from_extents[2]},
        static_cast<unsigned>(count), static_cast<unsigned>(box[2]));
    return cudaGetLastError();
}
} // namespace

extern "C" int bench_steps_multiply(bool single, bool real_multiplier, void *spectra, const void *multiplier,
                                    size_t modes, size_t fields)
{
    const auto launch =
        single ? (real_multiplier ? launch_multiply<float2, float> : launch_multiply<float2, float2>)
               : (real_multiplier ? launch_multiply<double2, double> : launch_multiply<double2, double2>);
    return launch(spectra, multiplier, modes, fields);
}

/* Copies `box` between the first corners of two arrays. Their three extents count complex numbers. */
extern "C" int bench_steps_copy(bool single, const size_t *box, void *to, const size_t *to_extents,
                                const void *from, const size_t *from_extents)
{
    return single ? launch_copy<float2>(box, to, to_extents, from, from_extents)
                  : launch_copy<double2>(box, to, to_extents, from, from_extents);
}

/* Fails on a GPU that there is no code for. */
extern "C" int bench_steps_start()
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, copy_box<double2>);
}

extern "C" int bench_steps_clear(void *array, size_t bytes)
{
    return cudaMemset(array, 0, bytes);
}
