/* The steps round cuFFT. A thread takes one element at a time; all are bound by memory. */
#include "backend/fft_steps.h"

template <typename real, int parts> struct alignas(sizeof(real) * parts) element {
    real part[parts];
};

#define FOR_TYPE_OF(typed, function, argument)                                                           \
    ((typed).single ? ((typed).parts == 1 ? function<float, 1>(argument) : function<float, 2>(argument)) \
                    : ((typed).parts == 1 ? function<double, 1>(argument) : function<double, 2>(argument)))

template <typename value> static void copy_bytes(char *to, const char *from)
{
    for (int i = 0; i < (int)sizeof(value); i++)
        to[i] = from[i];
}

template <typename real, int parts> static element<real, parts> load_scaled(const char *from, double scale)
{
    typedef element<real, parts> value;
    value held;
    if ((size_t)from % sizeof(value) == 0)
        held = *(const value *)from;
    else
        copy_bytes<value>((char *)&held, from);
    for (int part = 0; part < parts; part++)
        held.part[part] *= (real)scale;
    return held;
}

template <typename real, int parts> static void move_elements(const ryi_fft_move &move)
{
    typedef element<real, parts> value;
    const int64_t threads = (int64_t)gridDim.x * blockDim.x;
    for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < move.points; i += threads) {
        char *to;
        const char *from;
        ryi_fft_move_find(&move, i, &to, &from);
        const value held = load_scaled<real, parts>(from, move.scale);
        if ((size_t)to % sizeof(value) == 0)
            *(value *)to = held;
        else
            copy_bytes<value>(to, (const char *)&held);
    }
}

extern "C" __global__ void move_array(const ryi_fft_move move)
{
    FOR_TYPE_OF(move, move_elements, move);
}

/* The packed array's bytes are few enough for 32 bits. */
template <typename real, int parts> static void pad_elements(const ryi_fft_padding &padding)
{
    typedef element<real, parts> value;
    const ryi_fft_move &move = padding.move;
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < padding.points;
         i += gridDim.x * blockDim.x) {
        const char *from = move.from;
        unsigned left = i * (unsigned)sizeof(value);
        bool inside = true;
#pragma unroll
        for (int dim = RYI_FFT_DIMS - 1; dim >= 0; dim--) {
            if (dim >= move.dims)
                continue;
            const unsigned place = left / (unsigned)move.to_strides[dim];
            left -= place * (unsigned)move.to_strides[dim];
            inside &= place < move.extents[dim];
            from += place * move.from_strides[dim];
        }
        ((value *)move.to)[i] = inside && left == 0 ? load_scaled<real, parts>(from, move.scale) : value{};
    }
}

extern "C" __global__ void pad_array(const ryi_fft_padding padding)
{
    FOR_TYPE_OF(padding.move, pad_elements, padding);
}

template <typename real, int parts> static void multiply_elements(const ryi_fft_move &move)
{
    const int64_t threads = (int64_t)gridDim.x * blockDim.x;
    for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < move.points; i += threads) {
        char *to;
        const char *from;
        ryi_fft_move_find(&move, i, &to, &from);
        element<real, 2> value = *(const element<real, 2> *)to;
        const element<real, parts> factor = *(const element<real, parts> *)from;
        RYI_FFT_MULTIPLY(real, value.part, factor.part, parts);
        *(element<real, 2> *)to = value;
    }
}

extern "C" __global__ void multiply_array(const ryi_fft_move move)
{
    FOR_TYPE_OF(move, multiply_elements, move);
}

/* Of a row and its mirror image, the thread of the earlier one mends both. */
template <typename real, int parts> static void keep_hermitian_part(const ryi_fft_spectra &spectra)
{
    typedef element<real, parts> value;
    const int64_t threads = (int64_t)gridDim.x * blockDim.x, width = spectra.length / 2 + 1;
    const int64_t each = spectra.planes * spectra.rows;
    for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < spectra.count * each; i += threads) {
        const int64_t plane = i % each / spectra.rows, row = i % spectra.rows;
        const int64_t mirror = i - i % each + (spectra.planes - plane) % spectra.planes * spectra.rows +
                               (spectra.rows - row) % spectra.rows;
        for (int end = 0; i <= mirror && end < 2 - spectra.length % 2; end++) {
            value *ours = (value *)spectra.data + i * width + end * (width - 1);
            value *theirs = ours + (mirror - i) * width;
            value a = *ours, b = *theirs;
            a.part[0] = b.part[0] = a.part[0] / 2 + b.part[0] / 2;
            for (int im = 1; im < parts; im++) {
                a.part[im] = i == mirror && !spectra.keeps_nan ? 0 : a.part[im] / 2 - b.part[im] / 2;
                b.part[im] = -a.part[im];
            }
            *theirs = b;
            *ours = a;
        }
    }
}

extern "C" __global__ void make_hermitian(const ryi_fft_spectra spectra)
{
    FOR_TYPE_OF(spectra, keep_hermitian_part, spectra);
}
