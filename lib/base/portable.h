/* What headers that both the C compiler and NVRTC read need from each; NVRTC has no <stdint.h>. */
#ifndef RYI_PORTABLE_H
#define RYI_PORTABLE_H

#ifdef __CUDACC_RTC__
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long long uint64_t;
#define RYI_LEADING_ZEROS(bits) __clzll((int64_t)(bits))
#define RYI_ADD_SHARED(word, value) atomicAdd((uint64_t *)(word), (uint64_t)(value))
#else
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#define RYI_LEADING_ZEROS(bits) __builtin_clzll(bits)
/* A warp's lanes may share a word; host threads never do. */
#define RYI_ADD_SHARED(word, value) (*(word) += (value))
#endif

#endif
