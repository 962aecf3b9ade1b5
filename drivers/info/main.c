/* rankyard-info: shows where the ranks of a job run, or would run on a saved machine, and checks the job. */
#include "drivers/about.h"
#include "drivers/info/check.h"
#include "drivers/info/picture.h"
#include "drivers/info/report.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, GO_ON = -1, CHECK_SECONDS = 60 };

typedef struct request {
    bool json, no_mpi, check;
    const char *topology, *svg;
    int ranks, timeout; /* 0 when not given. */
} request;

static void print_help(void)
{
    printf("Usage: rankyard-info [--json] [--svg FILE] [--no-mpi]\n"
           "  or:  rankyard-info [--json] [--svg FILE] --topology FILE.xml --ranks N\n"
           "  or:  rankyard-info [--json] --check [--timeout SECONDS]\n"
           "Shows each rank's GPU, cores, NUMA node and NIC. Start it as you would your program.\n\n"
           "Options:\n"
           "  --json             one JSON object a line for each rank or check, in place of the table\n"
           "  --no-mpi           what is known before MPI_Init; each rank prints its own line\n"
           "  --topology FILE    place ranks on a machine saved with lstopo --of xml\n"
           "  --ranks N          how many unbound ranks to place there\n"
           "  --svg FILE         also draw the first rank's node\n"
           "  --check            verify every service and transport on the job's ranks\n"
           "  --timeout SECONDS  how long one check may take (default: %d)\n"
           "  --help             this text\n"
           "  --version          the version and the build's options\n\n"
           "The exit status is 1 after any failure, and 2 for a bad argument.\n\n"
           "Environment:\n",
           CHECK_SECONDS);
    const ry_option_help *option;
    for (int i = 0; (option = ry_option_describe(i)) != NULL; i++)
        printf("  %s: %s\n                     %s\n", option->variable, option->values, option->meaning);
}

static int refuse(const char *complaint, const char *argument)
{
    fprintf(stderr, "rankyard-info: %s%s; see rankyard-info --help\n", complaint, argument);
    return EXIT_USAGE;
}

static bool read_count(const char *text, int *count)
{
    char *end;
    const long long value = strtoll(text, &end, 10);
    *count = (int)value;
    return *end == '\0' && value >= 1 && value <= INT_MAX;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a != NULL && b != NULL && stat(a, &first) == 0 && stat(b, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* These two give GO_ON, or the exit status. */
static int refuse_conflicts(const request *asked)
{
    if ((asked->topology != NULL) != (asked->ranks != 0))
        return refuse("--topology and --ranks go together", "");
    if (is_same_file(asked->svg, asked->topology))
        return refuse("--svg would overwrite the topology ", asked->topology);
    if (asked->check && (asked->no_mpi || asked->topology != NULL || asked->svg != NULL))
        return refuse("--check cannot go with --no-mpi, --topology or --svg", "");
    return asked->timeout != 0 && !asked->check ? refuse("--timeout needs --check", "") : GO_ON;
}

static int read_arguments(int argc, char **argv, request *asked)
{
    static const struct option flags[] = {
        {"json", no_argument, NULL, 'j'},           {"no-mpi", no_argument, NULL, 'n'},
        {"topology", required_argument, NULL, 't'}, {"ranks", required_argument, NULL, 'r'},
        {"svg", required_argument, NULL, 's'},      {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},        {"check", no_argument, NULL, 'c'},
        {"timeout", required_argument, NULL, 'T'},  {0}};
    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;)
        switch (flag) {
        case 'j':
            asked->json = true;
            break;
        case 'n':
            asked->no_mpi = true;
            break;
        case 't':
            asked->topology = optarg;
            break;
        case 's':
            asked->svg = optarg;
            break;
        case 'r':
            if (!read_count(optarg, &asked->ranks))
                return refuse("--ranks takes a whole number from 1, not ", optarg);
            break;
        case 'c':
            asked->check = true;
            break;
        case 'T':
            if (!read_count(optarg, &asked->timeout))
                return refuse("--timeout takes a whole number from 1, not ", optarg);
            break;
        case 'h':
            print_help();
            return about_finish("rankyard-info");
        case 'V':
            return about_version("rankyard-info");
        default:
            return refuse("bad arguments", "");
        }
    return optind < argc ? refuse("unexpected argument ", argv[optind]) : refuse_conflicts(asked);
}

static ry_status describe_saved(const request *asked, json_t *rows)
{
    ry_preview *preview = NULL;
    ry_status status = ry_preview_create(asked->topology, asked->ranks, NULL, &preview);
    for (int rank = 0; rank < asked->ranks && status == RY_OK; rank++) {
        ry_placement placement = RY_PLACEMENT_INIT;
        status = ry_preview_get(preview, rank, &placement);
        if (status == RY_OK)
            json_array_append_new(rows, report_row(&placement, NULL));
    }
    ry_preview_destroy(preview);
    return status;
}

static ry_status describe_job(bool with_mpi, json_t *rows)
{
    ry_runtime *rt;
    const ry_status status = runtime_init(MPI_COMM_WORLD, NULL, &rt);
    if (status != RY_OK)
        return status;
    ry_placement placement = RY_PLACEMENT_INIT;
    RY_CHECK(ry_get_placement(rt, &placement));
    char host[HOST_NAME_MAX + 1];
    json_t *row = report_row(&placement, gethostname(host, sizeof host) == 0 ? host : NULL);
    if (with_mpi)
        report_gather(row, rows);
    else
        json_array_append(rows, row);
    json_decref(row);
    return runtime_finalize(rt);
}

static int show(const request *asked, bool with_mpi)
{
    json_t *rows = json_array();
    const ry_status status =
        asked->topology != NULL ? describe_saved(asked, rows) : describe_job(with_mpi, rows);
    const json_t *first = json_array_get(rows, 0);
    const bool has_first_rank = first != NULL && json_integer_value(json_object_get(first, "rank")) == 0;
    if (status != RY_OK)
        fprintf(stderr, "rankyard-info: %s\n", ry_error_message());
    else if (asked->json)
        report_json(rows);
    else if (first != NULL)
        report_table(rows, has_first_rank);
    const bool is_done = status == RY_OK && (asked->svg == NULL || !has_first_rank ||
                                             picture_write(asked->svg, asked->topology, rows));
    json_decref(rows);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
    perror("rankyard-info: cannot write the report");
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    request asked = {0};
    int exit_status = read_arguments(argc, argv, &asked);
    if (exit_status != GO_ON)
        return exit_status;
    if (asked.check)
        return check_job(asked.json, asked.timeout != 0 ? asked.timeout : CHECK_SECONDS);
    const bool with_mpi = !asked.no_mpi && asked.topology == NULL;
    if (with_mpi)
        MPI_Init(&argc, &argv);
    exit_status = show(&asked, with_mpi);
    if (with_mpi)
        MPI_Finalize();
    return exit_status;
}
