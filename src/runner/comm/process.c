#include "runner/comm/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Copies the first record of /proc/PID/`name` that begins with `key`, from the key's end on. With a
 * `mark`, a record counts from the last such character in it. */
static bool find_record(pid_t process, const char *name, char separator, char mark, const char *key,
                        char *text, size_t size) {
    char path[64], *record = NULL;
    snprintf(path, sizeof path, "/proc/%d/%s", (int)process, name);
    FILE *file = fopen(path, "re");
    size_t capacity = 0;
    bool is_found = false;
    *text = '\0';
    while (file && !is_found && getdelim(&record, &capacity, separator, file) > 0) {
        const char *from = mark ? strrchr(record, mark) : record;
        is_found = from && strncmp(from + !!mark, key, strlen(key)) == 0;
        if (is_found) snprintf(text, size, "%s", from + !!mark + strlen(key));
    }
    free(record);
    if (file) fclose(file);
    return is_found;
}

bool rf_process_get_status(pid_t process, rf_process_status *out) {
    char text[128], *at = text + strlen("S ");
    if (!find_record(process, "stat", '\0', ')', " ", text, sizeof text)) return false;
    out->parent = (pid_t)strtol(at, &at, 10);
    for (int field = 0; field < 3; field++) /* after the group and the session */
        out->terminal = strtol(at, &at, 10);
    return true;
}

char *rf_process_title(pid_t process, char *text, size_t size) {
    find_record(process, "cmdline", '\0', 0, "", text, size);
    return text;
}

char *rf_process_variable(pid_t process, const char *name, char *text, size_t size) {
    char key[64];
    snprintf(key, sizeof key, "%s=", name);
    find_record(process, "environ", '\0', 0, key, text, size);
    return text;
}

bool rf_process_has_library(pid_t process, const char *name) {
    return find_record(process, "maps", '\n', '/', name, &(char){0}, 1);
}
