/* A libGL that gives just the version that a context asks for, where Mesa gives its latest. It passes all else on. */

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { GL_VERSION = 0x1F02, MAJOR_VERSION = 0x2091, MINOR_VERSION = 0x2092, MAX_CONTEXTS = 64 };

static struct {
    void *context;
    char version[32];
} made[MAX_CONTEXTS];
static int made_count;

static void *real(const char *name) {
    void *(*look_up)(const char *) = dlsym(dlopen("libGLX.so.0", RTLD_LAZY), "glXGetProcAddressARB");
    return look_up(name);
}

static void *create_context(void *display, void *config, void *shared, int is_direct, const int *attributes) {
    void *(*create)(void *, void *, void *, int, const int *) = real("glXCreateContextAttribsARB");
    void *context = create(display, config, shared, is_direct, attributes);
    int major = 1, minor = 0;
    for (const int *pair = attributes; pair && pair[0]; pair += 2) {
        if (pair[0] == MAJOR_VERSION) major = pair[1];
        if (pair[0] == MINOR_VERSION) minor = pair[1];
    }
    if (context && made_count < MAX_CONTEXTS) {
        made[made_count].context = context;
        snprintf(made[made_count].version, sizeof made->version, "%d.%d.0 as asked", major, minor);
        fprintf(stderr, "the driver gives %s\n", made[made_count++].version);
    }
    return context;
}

const char *glGetString(unsigned name) {
    void *(*current)(void) = real("glXGetCurrentContext");
    const char *(*get)(unsigned) = real("glGetString");
    for (int index = made_count; name == GL_VERSION && index-- > 0;) {
        if (made[index].context == current()) return made[index].version;
    }
    return get(name);
}

void *glXGetProcAddressARB(const char *name) {
    if (strcmp(name, "glXCreateContextAttribsARB") == 0) return create_context;
    if (strcmp(name, "glGetString") == 0) return glGetString;
    return real(name);
}

void *glXGetProcAddress(const char *name) { return glXGetProcAddressARB(name); }
