/* The steps round cuFFT. A thread takes one element at a time; all are bound by memory. */
#include "backend/fft_steps.h"

template <typename real, int parts> struct alignas(sizeof(real) * parts) element {
    real part[parts];
};

template <typename value> static void copy_bytes(char *to, const char *from)
{
    for (int i = 0; i < (int)sizeof(value); i++)
        to[i] = from[i];
}

template <typename real, int parts> static void move_elements(const ryi_fft_move &move)
{
    typedef element<real, parts> value;
    const int64_t threads = (int64_t)gridDim.x * blockDim.x;
    for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < move.points; i += threads) {
        char *to;
        const char *from;
        ryi_fft_move_find(&move, i, &to, &from);
        value held;
        if ((size_t)from % sizeof(value) == 0)
            held = *(const value *)from;
        else
            copy_bytes<value>((char *)&held, from);
        for (int part = 0; part < parts; part++)
            held.part[part] *= (real)move.scale;
        if ((size_t)to % sizeof(value) == 0)
            *(value *)to = held;
        else
            copy_bytes<value>(to, (const char *)&held);
    }
}

extern "C" __global__ void move_array(const ryi_fft_move move)
{
    if (move.single && move.parts == 1)
        move_elements<float, 1>(move);
    else if (move.single)
        move_elements<float, 2>(move);
    else if (move.parts == 1)
        move_elements<double, 1>(move);
    else
        move_elements<double, 2>(move);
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
    if (move.single && move.parts == 1)
        multiply_elements<float, 1>(move);
    else if (move.single)
        multiply_elements<float, 2>(move);
    else if (move.parts == 1)
        multiply_elements<double, 1>(move);
    else
        multiply_elements<double, 2>(move);
}

/* Of a row and its mirror image, the thread of the earlier one mends both. */
template <typename real> static void keep_hermitian_part(const ryi_fft_spectra &spectra)
{
    typedef element<real, 2> value;
    const int64_t threads = (int64_t)gridDim.x * blockDim.x, width = spectra.length / 2 + 1;
    const int64_t each = spectra.planes * spectra.rows;
    for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < spectra.count * each; i += threads) {
        const int64_t plane = i % each / spectra.rows, row = i % spectra.rows;
        const int64_t mirror = i - i % each + (spectra.planes - plane) % spectra.planes * spectra.rows +
                               (spectra.rows - row) % spectra.rows;
        for (int end = 0; i <= mirror && end < 2 - spectra.length % 2; end++) {
            value *ours = (value *)spectra.data + i * width + end * (width - 1);
            value *theirs = ours + (mirror - i) * width;
            const value a = *ours, b = *theirs;
            const real re = a.part[0] / 2 + b.part[0] / 2;
            const real im = i == mirror ? 0 : a.part[1] / 2 - b.part[1] / 2;
            *theirs = value{{re, -im}};
            *ours = value{{re, im}};
        }
    }
}

extern "C" __global__ void make_hermitian(const ryi_fft_spectra spectra)
{
    if (spectra.single)
        keep_hermitian_part<float>(spectra);
    else
        keep_hermitian_part<double>(spectra);
}
