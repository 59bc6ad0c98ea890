#ifndef HINDCAUSE_H
#define HINDCAUSE_H
const char *hc_version(void);
#endif
