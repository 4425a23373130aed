/* Records gather in memory and are written at each flush, or sooner when there are many. */
#include "profile/recording_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/error.h"

enum {
    WRITE_AT_BYTES = 256 * 1024
};

struct RecordingFile {
    char *path;
    char *earlier; /* where the earlier recording went, or NULL */
    int fd;
    bool created; /* false for a device or pipe, or the target of a link */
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

static bool file_open(RecordingFile *file)
{
    struct stat status;
    bool exists = lstat(file->path, &status) == 0;
    /* A run that was killed at once leaves an empty file, which must not displace the one before.
     */
    if (exists && S_ISREG(status.st_mode) && status.st_size == 0 && unlink(file->path) == 0)
        exists = false;
    if (exists && S_ISREG(status.st_mode)) {
        g_autofree char *earlier = g_strconcat(file->path, ".old", NULL);
        if (rename(file->path, earlier) != 0)
            return false;
        file->earlier = g_steal_pointer(&earlier);
        exists = false;
    }
    /* It holds the program's code and arguments, so it is private. */
    file->fd = open(file->path, O_WRONLY | O_CREAT | O_CLOEXEC | (exists ? O_TRUNC : O_EXCL), 0600);
    file->created = file->fd >= 0 && !exists;
    return file->fd >= 0;
}

RecordingFile *recording_file_create(const char *path, GError **error)
{
    RecordingFile *file = g_new(RecordingFile, 1);
    *file = (RecordingFile){.path = g_strdup(path), .fd = -1};
    if (!file_open(file)) {
        error_set(error, JITSCOPE_ERROR_FAILED,
                  "cannot write the recording %s: %s; name another file with -o", path,
                  g_strerror(errno));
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
    if (file->fd >= 0)
        close(file->fd);
    if (!file->written && file->earlier)
        (void)rename(file->earlier, file->path);
    else if (!file->written && file->created)
        unlink(file->path);
    writer_clear(&file->buffer);
    g_free(file->earlier);
    g_free(file->path);
    g_free(file);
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
