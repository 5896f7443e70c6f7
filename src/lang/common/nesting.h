/* src/lang/common/nesting.h: how deep expressions, calls and values may nest. Code that walks them
 * recurses, so this bounds its stack. */
#ifndef RF_LANG_COMMON_NESTING_H
#define RF_LANG_COMMON_NESTING_H
enum { RF_MAX_NESTING = 200 };
#endif
