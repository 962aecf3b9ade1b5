/* Exact arithmetic needs IEEE's default modes; a program may have set flush-to-zero, traps or a rounding. */
#ifndef RYI_FLOAT_MODES_H
#define RYI_FLOAT_MODES_H

#ifdef __x86_64__
/* <fenv.h> would also save the x87 unit, which costs as much as a short reduction. */
#include <xmmintrin.h>

typedef unsigned ryi_float_modes;

static inline void ryi_float_modes_restore(ryi_float_modes found)
{
    __asm__ volatile("" ::: "memory");
    _mm_setcsr(found);
    __asm__ volatile("" ::: "memory");
}

static inline ryi_float_modes ryi_float_modes_reset(void)
{
    const ryi_float_modes found = _mm_getcsr();
    const ryi_float_modes wanted = _MM_MASK_MASK | (found & _MM_EXCEPT_MASK);
    if (found != wanted)
        ryi_float_modes_restore(wanted);
    return found;
}
#else
#include <fenv.h>

typedef fenv_t ryi_float_modes;

static inline void ryi_float_modes_restore(ryi_float_modes found)
{
    fesetenv(&found);
}

static inline ryi_float_modes ryi_float_modes_reset(void)
{
    ryi_float_modes found;
    fegetenv(&found);
    fesetenv(FE_DFL_ENV);
    return found;
}
#endif

#endif
