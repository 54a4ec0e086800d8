#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jit/base/memory.h"
#include "plugin/analysis/profile/recorder.h"
#include "plugin/analysis/profile/report.h"
#include "plugin/cli/launch.h"

// With no -o, the report goes to the standard output.
static const char *const file_options[] = {"-o", "--folded", "--svg"};
enum {
    REPORT_FILE,
    FOLDED_FILE,
    GRAPH_FILE
};

static volatile sig_atomic_t ending_signal;

static struct error *read_number(const struct invocation *invocation, const char *option,
                                 long highest, long *number)
{
    const char *text = invocation_option(invocation, option);
    if (!text)
        return NULL;
    char *end;
    *number = strtol(text, &end, 10);
    if (*end || *number < 1 || *number > highest)
        return error_create("%s needs a whole number from 1 to %ld, not '%s'", option, highest,
                            text);
    return NULL;
}

static struct error *cannot_write(const char *path)
{
    return error_create("cannot write %s: %s", path ?: "the report", strerror(errno));
}

// Before the run, which may be long. An earlier file stays whole until there is a new result.
static struct error *check_files(const struct invocation *invocation)
{
    for (size_t index = 0; index < COUNT_OF(file_options); index++) {
        const char *path = invocation_option(invocation, file_options[index]);
        if (!path)
            continue;
        bool is_new = access(path, F_OK) != 0;
        int file = open(path, O_WRONLY | O_CREAT | O_NONBLOCK, DEFFILEMODE);
        if (file < 0 && errno != ENXIO)
            return cannot_write(path);
        close(file);
        if (is_new)
            unlink(path);
    }
    return NULL;
}

static struct error *write_file(const char *path, struct writer *text)
{
    if (text->failed)
        return &error_no_memory;
    FILE *file = path ? fopen(path, "we") : stdout;
    if (!file)
        return cannot_write(path);
    bool is_written = text->size == 0 || fwrite(text->data, text->size, 1, file) == 1;
    is_written &= (path ? fclose(file) : fflush(file)) == 0;
    writer_clear(text);
    return is_written ? NULL : cannot_write(path);
}

static struct error *write_reports(const struct invocation *invocation,
                                   const struct profile *profile, long rows, const char *title)
{
    struct ranking ranking;
    TRY(ranking_create(profile, invocation->arena, &ranking));
    AUTO_JSON struct json json = {0};
    struct writer *text = &json.text;
    const char *path = invocation_option(invocation, file_options[FOLDED_FILE]);
    if (path) {
        TRY(profile_write_folded(profile, text));
        TRY(write_file(path, text));
    }
    path = invocation_option(invocation, file_options[GRAPH_FILE]);
    if (path) {
        TRY(profile_write_flame_graph(profile, title, text));
        TRY(write_file(path, text));
    }
    if (invocation_option(invocation, "--json")) {
        profile_write_json(&ranking, &json);
        writer_text(text, "\n");
    } else {
        profile_write_text(&ranking, (uint32_t)rows, text);
    }
    return write_file(invocation_option(invocation, file_options[REPORT_FILE]), text);
}

static void note_signal(int number)
{
    ending_signal = number;
}

// These end the program, or with --pid the sampling, and the report is written all the same.
static void catch_ending_signals(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGALRM};
    for (size_t index = 0; index < COUNT_OF(signals); index++) {
        if (signal(signals[index], note_signal) == SIG_IGN)
            signal(signals[index], SIG_IGN);
    }
}

static struct error *start_program(struct invocation *invocation, pid_t *process)
{
    struct launch launch = {0};
    TRY(launch_prepare(invocation, LAUNCH_DEFAULT, &launch));
    signal(SIGCHLD, SIG_DFL);
    *process = fork();
    if (*process < 0)
        return error_create("cannot start the program: %s", strerror(errno));
    if (*process > 0)
        return NULL;
    if (invocation_option(invocation, "--json") && !invocation_option(invocation, "-o"))
        dup2(STDERR_FILENO, STDOUT_FILENO);
    fprintf(stderr, "jitlens: %s\n", launch_program(invocation->arena, &launch)->message);
    _exit(EXIT_TROUBLE);
}

static bool child_runs_on(pid_t child)
{
    // A terminal sends its interrupt to the program too.
    int pending = ending_signal;
    ending_signal = 0;
    if (pending && (pending != SIGINT || tcgetpgrp(STDIN_FILENO) != getpgrp()))
        kill(child, pending == SIGALRM ? SIGTERM : pending);
    int status = 0;
    if (waitpid(child, &status, WNOHANG) == 0)
        return true;
    if (WIFSIGNALED(status))
        fprintf(stderr, "jitlens: the program was ended by a signal: %s\n",
                strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != 0)
        fprintf(stderr, "jitlens: the program exited with status %d\n", WEXITSTATUS(status));
    return false;
}

static struct error *record(pid_t process, bool is_child, long rate, struct profile *profile)
{
    struct recorder *recorder = NULL;
    struct error *error = recorder_create(process, rate, profile, &recorder);
    if (!error && !is_child)
        error = recorder_connect(recorder);
    for (bool goes_on = true; goes_on && (is_child || !error);) {
        recorder_pause(recorder);
        goes_on = is_child ? child_runs_on(process) : !ending_signal && kill(process, 0) == 0;
        error = error ?: recorder_collect(recorder);
    }
    if (!error && !recorder_has_started(recorder))
        error = error_create("nothing was sampled: no .NET runtime with the library ran in process "
                             "%d (the processes that it starts are not sampled)",
                             process);
    error = error ?: recorder_flush(recorder);
    recorder_destroy(recorder);
    return error;
}

static const char *title_of(const struct invocation *invocation, long process)
{
    const char *title =
        invocation->command.count ? "" : arena_format(invocation->arena, "process %ld", process);
    for (uint32_t index = 0; index < invocation->command.count; index++)
        title = arena_format(invocation->arena, "%.200s %s", title,
                             basename(invocation->command.items[index]));
    return title;
}

static struct error *run_profile(struct invocation *invocation)
{
    long rate = DEFAULT_SAMPLE_RATE;
    long rows = DEFAULT_REPORT_ROWS;
    long running = 0;
    long seconds = 0;
    TRY(read_number(invocation, "--rate", HIGHEST_SAMPLE_RATE, &rate));
    TRY(read_number(invocation, "--top", INT_MAX, &rows));
    TRY(read_number(invocation, "--pid", INT_MAX, &running));
    TRY(read_number(invocation, "--seconds", INT_MAX, &seconds));
    if (running && (invocation->command.count || invocation_option(invocation, "--mode")))
        return error_create("--pid takes neither a COMMAND nor --mode: that program has started");
    TRY(check_files(invocation));

    catch_ending_signals();
    pid_t process = (pid_t)running;
    if (!running)
        TRY(start_program(invocation, &process));
    alarm((unsigned)seconds);
    AUTO_PROFILE struct profile profile = {0};
    TRY(record(process, !running, rate, &profile));
    return write_reports(invocation, &profile, rows, title_of(invocation, running));
}

const struct subcommand profile_subcommand = {
    .name = "profile",
    .usage = "[OPTIONS] -- COMMAND, or [OPTIONS] --pid PID",
    .summary = "show where the time goes, inlined methods included",
    .details =
        "Samples each running thread by its CPU time, with no debugger. Reports the hottest\n"
        "methods with their callers, the hottest lines, and the hottest calls that were not\n"
        "inlined, with the JIT's reasons. Ctrl-C ends the run, and still gives the report.",
    .options =
        (const struct subcommand_option[]){
            MODE_OPTION("default"),
            {"--folded", "FILE", "also write the stacks as flame-graph tools read them"},
            {"--svg", "FILE", "also write a flame graph"},
            JSON_OPTION,
            OUTPUT_OPTION,
            {"--top", "N", "rows in each section of the text (without it: 20)"},
            {"--rate", "N", "samples a second of a thread's CPU time (without it: 1000)"},
            {"--seconds", "N", "end the run after N seconds"},
            {"--pid", "PID", "sample a process that 'jitlens exec' started, and leave it running"},
            {0},
        },
    .takes_command = true,
    .run = run_profile,
};
