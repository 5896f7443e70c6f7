/* src/io/fs/descriptors.h: how many more files this process may open. Private to src/io. */
#ifndef RF_IO_FS_DESCRIPTORS_H
#define RF_IO_FS_DESCRIPTORS_H

/* The limit less those that are open now; at least 0. */
int rf_spare_descriptors(void);
#endif
