// An OpenCL driver that passes everything on to the real one in $REAL_DRIVER, but calls its devices GPUs.
// They are at the addresses 0000:00:1b.0, 0000:00:1c.0 and so on, and each is named after its place in that list.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TYPE = 0x1000, NAME = 0x102B, EXTENSIONS = 0x1030, PCI_BUS_INFO = 0x410F, GPU = 4 };
// Every OpenCL object starts with a pointer to its driver's table of functions.
enum { GET_DEVICE_IDS = 2, GET_DEVICE_INFO = 3, FUNCTIONS = 149 };
static void *table[FUNCTIONS], **devices[8];
static int (*real_info)(void *, unsigned, size_t, void *, size_t *);

static void *real(const char *name)
{
    void *driver = dlopen(getenv("REAL_DRIVER"), RTLD_NOW);
    return ((void *(*)(const char *))dlsym(driver, "clGetExtensionFunctionAddress"))(name);
}

static int answer(const void *value, size_t length, void *out, size_t *out_length)
{
    if (out)
        memcpy(out, value, length);
    if (out_length)
        *out_length = length;
    return 0;
}

static int device_info(void *device, unsigned query, size_t size, void *out, size_t *length)
{
    char text[8192];
    unsigned place = 0;
    while (devices[place] != device)
        place++;
    switch (query) {
    case TYPE:
        return answer(&(long){GPU}, sizeof(long), out, length);
    case PCI_BUS_INFO:
        return answer((unsigned[]){0, 0, 0x1b + place, 0}, 16, out, length);
    case NAME:
        return answer(text, sprintf(text, "stand-in %u", place) + 1, out, length);
    case EXTENSIONS:
        real_info(device, query, sizeof text, text, NULL);
        return answer(text, strlen(strcat(text, " cl_khr_pci_bus_info")) + 1, out, length);
    }
    return real_info(device, query, size, out, length);
}

static int platform_ids(unsigned room, void ***platforms, unsigned *count)
{
    int status = ((int (*)(unsigned, void *, unsigned *))real("clIcdGetPlatformIDsKHR"))(room, platforms, count);
    if (!status && platforms && !real_info) {
        memcpy(table, *platforms[0], sizeof table);
        real_info = table[GET_DEVICE_INFO];
        table[GET_DEVICE_INFO] = device_info;
        ((int (*)(void *, long, unsigned, void *, void *))table[GET_DEVICE_IDS])(platforms[0], 0xFFFFFFFF, 7, devices, NULL);
        for (int place = 0; devices[place]; place++)
            *devices[place] = table;
    }
    return status;
}

// A newer loader asks for each function by name, and ignores the table.
static void *function_named(void *platform, const char *name)
{
    void *(*ask)(void *, const char *) = real("clIcdGetFunctionAddressForPlatformKHR");
    return strcmp(name, "clGetDeviceInfo") ? ask(platform, name) : device_info;
}

void *clGetExtensionFunctionAddress(const char *name)
{
    if (!strcmp(name, "clIcdGetFunctionAddressForPlatformKHR") && real(name))
        return function_named;
    return strcmp(name, "clIcdGetPlatformIDsKHR") ? real(name) : platform_ids;
}
