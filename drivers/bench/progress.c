/*
 * One line on stderr that says what the benchmark is doing. Only stderr is asked whether it is a terminal,
 * because Open MPI makes every rank's stdout one, even on its way to a file.
 */
#include "bench.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { WIDEST = 79 };

static int shown_columns;

void bench_hide_progress(void)
{
    if (shown_columns > 0)
        fprintf(stderr, "%*s\r", shown_columns, "");
    shown_columns = 0;
}

void bench_show_progress(const bench_run *run, const char *activity, const char *name)
{
    struct winsize terminal;
    if (run->rank != 0 || run->part_count == 0 || ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) != 0)
        return;
    bench_hide_progress();
    /* A line that wrapped could not be erased. */
    char line[WIDEST + 1];
    snprintf(line, terminal.ws_col > 0 && terminal.ws_col < sizeof line ? terminal.ws_col : sizeof line,
             "[%d/%d] %s: %s %s", run->part + 1, run->part_count, run->suite, activity, name);
    shown_columns = (int)strlen(line);
    fprintf(stderr, "%s\r", line);
}
