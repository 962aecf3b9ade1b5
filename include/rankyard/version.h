/* Which Rankyard a program is running with. */
#ifndef RANKYARD_VERSION_H
#define RANKYARD_VERSION_H

#ifdef __cplusplus
extern "C" {
#endif

/** The library's version, as "MAJOR.MINOR.PATCH". Local, thread-safe; needs no runtime. */
const char *ry_version(void);

/**
 * How the library was built, as lines of `name=value`: `version`; `cuda`, the version of its headers or `no`;
 * `nccl`, `fftw` and `libxsmm`, each `yes` or `no`; `compiler`; and `configure`, that script's arguments.
 * Local, thread-safe; needs no runtime.
 */
const char *ry_build_options(void);

#ifdef __cplusplus
}
#endif

#endif
