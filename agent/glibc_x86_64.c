/* Lets an agent that was built on a new system load into a process with glibc 2.17.
 *
 * glibc 2.34 moved these functions into libc and gave them new symbol versions, with no change in
 * behaviour. Each is defined here, for the agent alone, as a jump to its first version. On an old
 * system they are found in libdl and libpthread, which the runtime has loaded. */
#include <features.h>

#if defined(__GLIBC__) && __GLIBC_PREREQ(2, 34)

#define USE_VERSION(name, version)                                                                 \
    __asm__(".symver first_" #name ", " #name "@GLIBC_" version "\n"                               \
            ".pushsection .text\n"                                                                 \
            ".globl " #name "\n"                                                                   \
            ".hidden " #name "\n"                                                                  \
            ".type " #name ", @function\n" #name ": jmp first_" #name "@PLT\n"                     \
            ".popsection")

USE_VERSION(dladdr, "2.2.5");
USE_VERSION(dlopen, "2.2.5");
USE_VERSION(dlsym, "2.2.5");
USE_VERSION(pthread_create, "2.2.5");
USE_VERSION(pthread_detach, "2.2.5");
USE_VERSION(pthread_join, "2.2.5");
USE_VERSION(pthread_mutex_timedlock, "2.2.5");
USE_VERSION(pthread_once, "2.2.5");
USE_VERSION(pthread_setname_np, "2.12");
USE_VERSION(pthread_sigmask, "2.2.5");
USE_VERSION(pthread_timedjoin_np, "2.3.3");

#endif
