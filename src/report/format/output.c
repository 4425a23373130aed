#include "report/format/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/error.h"
#include "host/paths.h"
#include "profile/recording_file.h"
#include "store/store.h"

struct Output {
    char *path;
    char *draft; /* NULL for a pipe or a device, which is written directly */
    FILE *stream;
};

/* No report is worth the measurements that it was made from, and `--csv FILE` is easily taken for
 * the input. */
static bool check_holds_no_measurements(const char *path, GError **error)
{
    char start[sizeof STORE_MAGIC] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
        fclose(file);
    }
    const char *kind = g_str_has_prefix(start, RECORDING_MAGIC) ? "a recording"
                       : g_str_has_prefix(start, STORE_MAGIC)   ? "a database"
                                                                : NULL;
    return !kind || error_set(error, JITSCOPE_ERROR_FAILED,
                              "%s is %s, which this output would replace. Give the output "
                              "another name.",
                              path, kind);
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
        if (!check_holds_no_measurements(path, error) || !open_draft(output, error))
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
    if (fflush(output->stream) != 0 || ferror(output->stream) ||
        (output->draft &&
         (fsync(fileno(output->stream)) != 0 || rename(output->draft, output->path) != 0)))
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
