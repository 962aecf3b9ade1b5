/* Exact-width integers for headers that both the C compiler and NVRTC read; NVRTC has no <stdint.h>. */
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
#else
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#endif

#endif
