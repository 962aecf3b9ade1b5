/* rankyard-run: applies a rank's placement to a program that knows nothing of Rankyard, and becomes it. */
#include "drivers/about.h"

#include <errno.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The last three are those of env and the shell, so that they stand apart from the program's own. */
enum { EXIT_USAGE = 2, EXIT_UNPLACED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static const char help[] =
    "Usage: rankyard-run [--] PROGRAM [ARGUMENT...]\n"
    "Runs PROGRAM in this rank's place. Put it after the launcher: srun -n 4 rankyard-run ./app\n\n"
    "It pins the rank to its share of the cores, prefers the memory beside them, leaves only the rank's GPU\n"
    "in CUDA_VISIBLE_DEVICES, and sets OMP_NUM_THREADS unless you have.\n\n"
    "Options:\n"
    "  --help     this text\n"
    "  --version  the version and the build's options\n\n"
    "The exit status is the program's, or 2 for a bad argument, 125 if the rank could not be placed,\n"
    "126 if the program could not be run, and 127 if it was not found.\n\n"
    "Environment:\n"
    "  RANKYARD_REPORT=on prints each rank's place; rankyard-info --help lists the other variables.";

static bool export_gpu(const ry_placement *place)
{
    char mask[64];
    snprintf(mask, sizeof mask, "%s-%s", place->mig ? "MIG" : "GPU", place->gpu_uuid);
    /* The device numbers in these two mean nothing under the new mask. */
    return setenv("CUDA_VISIBLE_DEVICES", mask, 1) == 0 && unsetenv("RANKYARD_DEVICE") == 0 &&
           unsetenv("RANKYARD_DEVICE_MAP") == 0;
}

static bool export_threads(const ry_placement *place)
{
    char threads[16];
    snprintf(threads, sizeof threads, "%d", place->threads);
    return setenv("OMP_NUM_THREADS", threads, 0) == 0;
}

static int run(char **command)
{
    ry_placement place = RY_PLACEMENT_INIT;
    if (ry_pin_process(NULL, &place) != RY_OK) {
        fprintf(stderr, "rankyard-run: %s\n", ry_error_message());
        return EXIT_UNPLACED;
    }
    if ((place.gpu_uuid != NULL && !export_gpu(&place)) || !export_threads(&place)) {
        perror("rankyard-run: cannot set the environment");
        return EXIT_UNPLACED;
    }
    execvp(command[0], command);
    const int cause = errno;
    fprintf(stderr, "rankyard-run: cannot run \"%s\": %s\n", command[0], strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int main(int argc, char **argv)
{
    static const struct option flags[] = {
        {"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'V'}, {0}};
    /* The plus leaves the program's own flags alone. */
    const int flag = getopt_long(argc, argv, "+h", flags, NULL);
    if (flag == 'V')
        return about_version("rankyard-run");
    if (flag == 'h') {
        puts(help);
        return about_finish("rankyard-run");
    }
    if (flag == -1 && optind < argc)
        return run(argv + optind);
    fprintf(stderr, "rankyard-run: %s; see rankyard-run --help\n",
            flag == -1 ? "no program was given" : "bad arguments");
    return EXIT_USAGE;
}
