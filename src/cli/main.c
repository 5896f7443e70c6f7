#include "cli/program.h"

#include <stddef.h>

int main(int argc, char **argv) { return rf_program_run(NULL, argv + (argc > 0)); }
