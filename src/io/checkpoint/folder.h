/* src/io/checkpoint/folder.h: the folder of a checkpoint, which one run holds at a time.
 * It has a manifest, which is replaced whole or not at all, and the journals that this lists. Other
 * files in it are left alone. Local, for one rank. */
#ifndef RF_IO_CHECKPOINT_FOLDER_H
#define RF_IO_CHECKPOINT_FOLDER_H
#include "io/checkpoint/manifest.h"
#include "io/fs/lockfile.h"

#define RF_MANIFEST_NAME "riffle.manifest"

/* Start as {0}. */
typedef struct {
    const char *path; /* borrowed */
    rf_lockfile *lock;
    char *body; /* of the manifest that is there; NULL if there is none */
    size_t body_size;
} rf_checkpoint_folder;

/* Makes the folder if need be, and locks it. Gives its manifest's bytes, or NULL, to be freed. */
rf_status rf_folder_open(rf_checkpoint_folder *folder, const char *path, char **bytes, size_t *size,
                         rf_error *err);
/* A path in it that is no other run's, and is removed if this run dies. */
const char *rf_folder_private_path(const rf_checkpoint_folder *folder);
/* Makes the body the manifest, durably. It then belongs to the folder, even on failure. */
rf_status rf_folder_publish(rf_checkpoint_folder *folder, char *body, size_t size, rf_error *err);
/* Removes the journals that the manifest does not list. */
void rf_folder_clean_up(const rf_checkpoint_folder *folder);
/* Removes the manifest, and then all journals. */
rf_status rf_folder_clear(rf_checkpoint_folder *folder, rf_error *err);
void rf_folder_close(rf_checkpoint_folder *folder);

/* "riffle-rows-0-12.saved" */
typedef struct {
    char text[80];
} rf_journal_name;
rf_journal_name rf_name_journal(const char *role, int64_t a, int64_t b);
bool rf_is_journal_name(const char *name);
#endif
