/* The files under web/ and data/, compiled into the command. */
#pragma once

/* The contents of a file such as "web/report.css", ending in a NUL; NULL if there is none. */
const char *embedded_text(const char *path);
