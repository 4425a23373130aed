#include "report/format/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/error.h"
#include "host/paths.h"

struct Output {
    char *path;
    char *draft; /* NULL for a pipe or a device, which is written directly */
    FILE *stream;
};

/* How each kind begins, also after an editor or a spreadsheet has saved it. */
static const char *const signatures[] = {
    "[^A-Za-z]*(Benchmark\\W+(Index\\W+Mask|Method\\W+Goal)|Method\\W+Signature\\W+Kind)", /* CSV */
    "[^A-Za-z]*DOCTYPE html>.*<title>jitscope</title>",
    "[^A-Za-z]*(version\"\\W+\\d+\\W+)?methods\"\\s*:\\s*\\[", /* a plan */
    ".*\"driver\"\\W+name\"\\W+jitscope\"",                    /* SARIF */
    "# jitscope patch",
    ".*\"exporter\"\\W+jitscope@", /* for speedscope */
    NULL,
};

static bool check_is_an_output(const char *path, GError **error)
{
    g_autofree char *any = g_strjoinv("|", (char **)signatures);
    return path_check_replaceable(path, any, "an output of jitscope's", error);
}

static bool check_same_kind(const Output *output, GError **error)
{
    for (const char *const *signature = signatures; *signature; signature++)
        if (path_check_replaceable(output->draft, *signature, "", NULL))
            return path_check_replaceable(output->path, *signature, "of the same kind", error);
    return path_check_replaceable(output->path, "(?!)", "of the same kind", error);
}

/* The draft's name is fixed, so the next run takes over one that a killed run left. */
static bool open_draft(Output *output, GError **error)
{
    g_autofree char *draft = g_strconcat(output->path, DRAFT_SUFFIX, NULL);
    int fd = open(draft, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_set_errno(error, "cannot write %s", output->path);
    output->stream = fdopen(fd, "w");
    if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "%s is being written already. Give each output its own file.",
                         output->path);
    output->draft = g_steal_pointer(&draft);
    return ftruncate(fd, 0) == 0 || error_set_errno(error, "cannot write %s", output->path);
}

Output *output_open(const char *path, GError **error)
{
    g_autoptr(Output) output = g_new0(Output, 1);
    struct stat status;
    if (g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout")) {
        output->path = g_strdup("standard output");
        output->stream = stdout;
    } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        output->path = g_strdup(path);
        if (!(output->stream = fopen(path, "we"))) {
            error_set_errno(error, "cannot write %s", path);
            return NULL;
        }
    } else {
        /* A link stays a link: it is its target that is replaced. */
        char *target = realpath(path, NULL);
        output->path = target ? target : g_strdup(path);
        if (!check_is_an_output(path, error) || !open_draft(output, error))
            return NULL;
        if (target && stat(target, &status) == 0)
            fchmod(fileno(output->stream), status.st_mode & ACCESSPERMS);
    }
    return g_steal_pointer(&output);
}

FILE *output_stream(Output *output)
{
    return output->stream;
}

bool output_commit(Output *output, GError **error)
{
    if (fflush(output->stream) != 0 || ferror(output->stream))
        return error_set_errno(error, "cannot write %s", output->path);
    if (!output->draft)
        return true;
    if (!check_same_kind(output, error))
        return false;
    if (fsync(fileno(output->stream)) != 0 || rename(output->draft, output->path) != 0)
        return error_set_errno(error, "cannot write %s", output->path);
    g_clear_pointer(&output->draft, g_free);
    return true;
}

void output_free(Output *output)
{
    if (!output)
        return;
    if (output->draft)
        unlink(output->draft);
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    g_free(output->draft);
    g_free(output->path);
    g_free(output);
}
