/* The end of --help and the whole of --version, which are alike in every program. */
#ifndef DRIVERS_ABOUT_H
#define DRIVERS_ABOUT_H

#include <rankyard.h>

#include <stdio.h>
#include <stdlib.h>

/* The exit status of a program that has only printed. */
static inline int about_finish(const char *program)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    perror(program);
    return EXIT_FAILURE;
}

static inline int about_version(const char *program)
{
    printf("%s %s\n%s", program, ry_version(), ry_build_options());
    return about_finish(program);
}

#endif
