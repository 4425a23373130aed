/* Records gather in memory and are written at each flush, or sooner when there are many. */
#include "profile/recording_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/error.h"
#include "host/paths.h"

enum {
    WRITE_AT_BYTES = 256 * 1024
};

struct RecordingFile {
    char *path;       /* where it is written */
    char *earlier;    /* the recording whose place it is to take, or NULL */
    char *failed_run; /* the Note that says how the program failed, or NULL */
    int fd;
    bool created; /* false for a device or a pipe */
    bool written;
    int failure; /* an errno */
    Writer buffer;
};

void recording_encode_header(Writer *out)
{
    writer_bytes(out, RECORDING_MAGIC, RECORDING_MAGIC_SIZE);
    writer_u32(out, RECORDING_VERSION);
}

void recording_encode_record(Writer *out, const Record *record)
{
    size_t start = out->size;
    writer_u32(out, 0);
    record_encode(out, record);
    writer_patch_u32(out, start, (uint32_t)(out->size - start - sizeof(uint32_t)));
}

static bool check_replaceable(const char *stem, const char *suffix, GError **error)
{
    g_autofree char *path = g_strconcat(stem, suffix, NULL);
    return path_check_replaceable(path, RECORDING_MAGIC, "a recording", error);
}

static bool file_place(RecordingFile *file, GError **error)
{
    struct stat status;
    if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    file->earlier = g_steal_pointer(&file->path);
    /* A link stays a link: it is its target that is replaced. */
    g_autofree char *target =
        g_file_test(file->earlier, G_FILE_TEST_IS_SYMLINK) ? realpath(file->earlier, NULL) : NULL;
    const char *place = target ? target : file->earlier;
    file->path = g_strconcat(place, ".partial", NULL);
    return check_replaceable(file->earlier, "", error) && check_replaceable(place, ".old", error) &&
           check_replaceable(file->path, "", error);
}

/* It holds the program's code and arguments, so it is private. */
static bool file_open(RecordingFile *file, GError **error)
{
    struct stat status;
    file->fd = open(file->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file->fd >= 0 && fstat(file->fd, &status) == 0 && !S_ISREG(status.st_mode))
        return true;
    bool busy = file->fd >= 0 && flock(file->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    file->created = file->fd >= 0 && !busy && ftruncate(file->fd, 0) == 0;
    if (file->created)
        fchmod(file->fd, 0600);
    return file->created ||
           error_set(error, JITSCOPE_ERROR_FAILED,
                     "cannot write the recording %s: %s; name another file with -o", file->path,
                     busy ? "another jitscope is writing it" : g_strerror(errno));
}

RecordingFile *recording_file_create(const char *path, GError **error)
{
    RecordingFile *file = g_new(RecordingFile, 1);
    *file = (RecordingFile){.path = g_strdup(path), .fd = -1};
    if (!file_place(file, error) || !file_open(file, error)) {
        recording_file_free(file);
        return NULL;
    }
    recording_encode_header(&file->buffer);
    return file;
}

void recording_file_free(RecordingFile *file)
{
    if (!file)
        return;
    if (!file->written && file->created)
        unlink(file->path);
    if (file->fd >= 0)
        close(file->fd);
    writer_clear(&file->buffer);
    g_free(file->failed_run);
    g_free(file->earlier);
    g_free(file->path);
    g_free(file);
}

const char *recording_file_path(const RecordingFile *file)
{
    return file->path;
}

static void buffer_write(RecordingFile *file)
{
    if (file->buffer.failed)
        file->failure = ENOMEM;
    for (size_t done = 0; !file->failure && done < file->buffer.size;) {
        ssize_t count = write(file->fd, file->buffer.data + done, file->buffer.size - done);
        if (count > 0) {
            done += (size_t)count;
            file->written = true;
        } else if (errno != EINTR) {
            file->failure = errno;
        }
    }
    writer_reset(&file->buffer);
}

void recording_file_add(RecordingFile *file, const Record *record)
{
    recording_encode_record(&file->buffer, record);
    if (file->buffer.size >= WRITE_AT_BYTES)
        buffer_write(file);
}

bool recording_file_flush(RecordingFile *file, GError **error)
{
    buffer_write(file);
    if (!file->failure)
        return true;
    return error_set(error, JITSCOPE_ERROR_FAILED, "cannot write the recording %s: %s%s",
                     file->path, g_strerror(file->failure),
                     file->written ? "; what was written before that can still be read" : "");
}

void recording_file_mark_failed(RecordingFile *file, const char *how)
{
    file->failed_run = g_strdup_printf("The program %s.", how);
}

static bool recording_is_good(const char *path)
{
    Writer end = {0};
    recording_encode_record(&end, &(Record){RECORD_END});
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    bool good = size >= end.size && memcmp(g_mapped_file_get_contents(file) + size - end.size,
                                           end.data, end.size - sizeof(uint64_t)) == 0;
    writer_clear(&end);
    return good;
}

bool recording_file_finish(RecordingFile *file, GError **error)
{
    if (file->failed_run)
        recording_file_add(file, &(Record){RECORD_NOTE, .note = file->failed_run});
    if (!recording_file_flush(file, error))
        return false;
    bool earlier_is_good = file->earlier && recording_is_good(file->earlier);
    if (!file->earlier || (file->failed_run && earlier_is_good))
        return true;
    g_autofree char *place = g_strndup(file->path, strrchr(file->path, '.') - file->path);
    g_autofree char *old = g_strconcat(place, ".old", NULL);
    if (((earlier_is_good || !recording_is_good(old)) && rename(place, old) != 0 &&
         errno != ENOENT) ||
        rename(file->path, place) != 0)
        return error_set_errno(error, "the recording is %s, and cannot be moved to %s", file->path,
                               place);
    g_free(file->path);
    file->path = g_steal_pointer(&file->earlier);
    return true;
}
