#include <hindcause.h>
#include <stdio.h>

int main(void) {
    return puts(hc_version()) < 0;
}
