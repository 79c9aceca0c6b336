// What CMSIS-DSP takes from CMSIS-Core, which its source package lacks. Each intrinsic is the one
// instruction of its name. Without this header it would use slow stand-ins for all of them.

#pragma once

#include <arm_acle.h>

#define __ALIGNED(bytes) __attribute__((aligned(bytes)))
#define __ASM __asm__
#define __STATIC_FORCEINLINE static inline __attribute__((always_inline))
#define __STATIC_INLINE static inline
#define __WEAK __attribute__((weak))

#define __CLZ __builtin_clz
#define __QADD __qadd
#define __QSUB __qsub
#define __SMLAD __smlad
#define __SMLALD __smlald
#define __SMLALDX __smlaldx
#define __SMUAD __smuad
#define __SMUADX __smuadx
#define __SSAT __ssat

#define __PKHBT(low, high, shift)                                                          \
    ({                                                                                     \
        uint32_t packed;                                                                   \
        __asm__("pkhbt %0, %1, %2, lsl %3"                                                 \
                : "=r"(packed) : "r"((uint32_t)(low)), "r"((uint32_t)(high)), "I"(shift)); \
        packed;                                                                            \
    })
