/* rankyard-bench: checks each case's result, then times it beside its peers. */
#include "bench.h"
#include "drivers/about.h"

#include <getopt.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name, *summary;
    void (*run)(bench_run *run);
} suites[] = {
    {"init", "start-up, and each service's first result, in fresh processes", bench_init},
    {"reduce-small", "dot, nrm2, sum and amax of 2^10 to 2^20 elements", bench_reduce_small},
    {"reduce-large", "the same of 2^23 to 2^27 elements", bench_reduce_large},
    {"reduce-fused", "the catalogue, half precision, CG steps, block dots and planning", bench_reduce_fused},
    {"gemm-tiny", "batches of matrices of 2 to 32 rows and columns", bench_gemm_tiny},
    {"gemm-apps", "the batches of lattice QCD and of spectral elements", bench_gemm_apps},
    {"gemm-tall", "tall matrices of 2 to 32 columns, in both forms", bench_gemm_tall},
    {"gemm-large", "large products in many types and layouts, and the cost of a call", bench_gemm_large},
    {"gemm-emulated", "large products on the 8-bit tensor cores, against native ones", bench_gemm_emulated},
    {"gemm-dist", "square and tall products of block-cyclic matrices", bench_gemm_dist},
    {"fft-local", "complex transforms in 1 to 3 dimensions, up to 256^3", bench_fft_local},
    {"fft-dist", "complex and real cubes that are spread over the ranks, up to 512^3", bench_fft_dist},
    {"conv-periodic", "periodic convolutions in 1 to 3 dimensions, up to 512^3", bench_conv_periodic},
    {"conv-padded", "the same with open boundaries, padded to twice each extent", bench_conv_padded},
    {"growth", "each service on 192 MiB, and on ten times that", bench_growth},
    {"sweep", "every feature through every interface, on random shapes", bench_sweep},
};

static void print_usage(FILE *stream)
{
    fputs("Usage: rankyard-bench [SUITE...] [OPTION...]\n"
          "  or:  rankyard-bench gemm [OPTION...]\n"
          "Checks each case's result, then times it beside its peers. Runs alone or under any launcher.\n"
          "RANKYARD_BACKEND chooses the back end. The second form profiles any product; see gemm --help.\n\n"
          "Options:\n"
          "  --quick         fewer and smaller cases\n"
          "  --json          one JSON object a line, in place of the table\n"
          "  --case=PATTERN  sweep, growth, gemm-emulated, gemm-dist and the conv suites run the\n"
          "                  cases that match, such as '* f64 256^3'\n"
          "  --seed=N        chooses the sweep's shapes (default 1)\n"
          "  --scale=N       gives the sweep N times as many cases\n"
          "  --part=I/N      runs only the Ith of every N of the sweep's cases\n"
          "  --help          this text\n"
          "  --version       the version and the build's options\n\n"
          "The exit status is 1 after a wrong result or any other failure, and 2 for a bad argument.\n\n"
          "Suites (default: all but growth):\n",
          stream);
    for (size_t i = 0; i < COUNT(suites); i++)
        fprintf(stream, "  %-15s %s\n", suites[i].name, suites[i].summary);
}

static bool choose_suite(const char *name, bool *chosen)
{
    for (size_t i = 0; i < COUNT(suites); i++)
        if (strcasecmp(name, suites[i].name) == 0)
            return chosen[i] = true;
    fprintf(stderr, "rankyard-bench: there is no suite '%s'\n", name);
    return false;
}

static bool read_count(const char *option, const char *text, int least, int most, int *count)
{
    int32_t value;
    if (ry_value_from_text(RY_S32, text, &value) == RY_OK && value >= least && value <= most) {
        *count = value;
        return true;
    }
    fprintf(stderr, "rankyard-bench: --%s is '%s'; it must be a whole number from %d to %d\n", option, text,
            least, most);
    return false;
}

static bool read_part(char *text, bench_run *run)
{
    const char *slice = strsep(&text, "/");
    return read_count("part's N", text != NULL ? text : "", 1, 1000000, &run->slices) &&
           read_count("part's I", slice, 1, run->slices, &run->slice);
}

void bench_start(bench_run *run)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &run->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &run->ranks);
    RY_CHECK(runtime_init(MPI_COMM_WORLD, NULL, &run->rt));
    run->on_gpu = ry_get_backend(run->rt) == RY_BACKEND_CUDA;
    run->vendor = run->on_gpu ? &bench_gpu_vendor : &bench_cpu_vendor;

    /* The peers get as many threads as Rankyard has. */
    ry_placement placement = RY_PLACEMENT_INIT;
    RY_CHECK(ry_get_placement(run->rt, &placement));
    omp_set_num_threads(placement.threads);
    bench_cpu_vendor.start(placement.threads);
    if (run->on_gpu)
        bench_gpu_vendor.start(placement.threads);
}

ry_runtime *bench_alone(bench_run *run)
{
    if (run->alone == NULL)
        RY_CHECK(runtime_init(MPI_COMM_SELF, NULL, &run->alone));
    return run->alone;
}

void bench_stop(bench_run *run)
{
    bench_hide_progress();
    bench_flush();
    RY_CHECK(runtime_finalize(run->alone));
    RY_CHECK(runtime_finalize(run->rt));
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"quick", no_argument, NULL, 'q'},       {"json", no_argument, NULL, 'j'},
        {"case", required_argument, NULL, 'c'},  {"seed", required_argument, NULL, 's'},
        {"scale", required_argument, NULL, 'x'}, {"part", required_argument, NULL, 'i'},
        {"help", no_argument, NULL, 'h'},        {"probe", required_argument, NULL, 'p'},
        {"version", no_argument, NULL, 'V'},     {0}};
    if (argc > 1 && strcasecmp(argv[1], "gemm") == 0)
        return bench_profile(argc, argv);
    bench_run run = {.probed_side = -1, .seed = 1, .scale = 1, .slice = 1, .slices = 1};
    bool chosen[COUNT(suites)] = {false}, understood = true;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'p')
            return bench_probe(optarg, argv[argc - 1]);
        if (option == 'h') {
            print_usage(stdout);
            return about_finish("rankyard-bench");
        }
        if (option == 'V')
            return about_version("rankyard-bench");
        if (option == 'c')
            run.cases = optarg;
        if (option == 's')
            understood &= read_count("seed", optarg, 0, 9999999, &run.seed);
        if (option == 'x')
            understood &= read_count("scale", optarg, 1, 1000, &run.scale);
        if (option == 'i')
            understood &= read_part(optarg, &run);
        run.quick |= option == 'q';
        run.json |= option == 'j';
        understood &= option != '?';
    }
    for (int i = optind; i < argc; i++)
        understood &= choose_suite(argv[i], chosen);
    if (!understood) {
        print_usage(stderr);
        return BENCH_EXIT_USAGE;
    }

    for (size_t i = 0; i < COUNT(suites); i++) {
        chosen[i] |= optind == argc && suites[i].run != bench_growth; /* It needs too much memory. */
        run.part_count += chosen[i];
    }
    bench_start(&run);
    for (size_t i = 0; i < COUNT(suites); i++) {
        if (chosen[i]) {
            bench_begin_suite(&run, suites[i].name);
            suites[i].run(&run);
            bench_end_suite(&run);
            run.part++;
        }
    }
    bench_stop(&run);
    return run.wrong_results == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
