/* What glibc 2.17 lacks. scripts/pack puts this before every file that it compiles. */
#pragma once

#include <linux/memfd.h>
#include <sys/syscall.h>

#define F_OFD_GETLK 36
#define F_OFD_SETLK 37
#define F_OFD_SETLKW 38
#define SYS_openat2 __NR_openat2
#define SYS_faccessat2 __NR_faccessat2
#define mallinfo2 mallinfo /* which counts in 32 bits */

#include <signal.h>
#include <unistd.h>

static inline ssize_t getdents64(int folder, void *buffer, size_t size)
{
    return syscall(SYS_getdents64, folder, buffer, size);
}

static inline void closefrom(int first)
{
    if (syscall(__NR_close_range, first, ~0U, 0) != 0)
        for (int fd = first, end = getdtablesize(); fd < end; fd++)
            close(fd);
}

static inline const char *sigabbrev_np(int number)
{
    static const char *const names[] = {
        NULL,   "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1",
        "SEGV", "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN",
        "TTOU", "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};
    return number >= 0 && number <= SIGSYS ? names[number] : NULL;
}
