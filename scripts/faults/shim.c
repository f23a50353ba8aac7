/* Preloaded into txn. It traces the calls that change files under FAULT_ROOT, each sync with its callers. At the FAULT_AT-th of those named in
 * FAULT_CALLS it does FAULT_DO: kill, EIO (once), ENOSPC (from then on), or a number of seconds for the clock to jump.
 * strace can inject too, but counts each thread on its own, and so never reaches most calls. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <jni.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *volatile root, *volatile calls, *volatile action;
static volatile long fault_at, count, clock_shift;
static volatile bool is_apart;
static volatile int trace = -1;

static const char *setting(const char *name) { return getenv(name) ?: ""; }

__attribute__((constructor)) static void start(void) {
  root = setting("FAULT_ROOT");
  calls = setting("FAULT_CALLS");
  action = setting("FAULT_DO");
  fault_at = atol(setting("FAULT_AT"));
  is_apart = *setting("FAULT_APART");
  count = 0;
  int before = trace;
  trace = open(setting("FAULT_TRACE"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  close(before);
}

/* CommandHost changes the variables between its commands. */
JNIEXPORT void Java_CommandHost_setVariable(JNIEnv *java, jclass host, jstring name, jstring value) {
  const char *key = (*java)->GetStringUTFChars(java, name, NULL), *text = (*java)->GetStringUTFChars(java, value, NULL);
  setenv(key, text, 1);
  (*java)->ReleaseStringUTFChars(java, name, key);
  (*java)->ReleaseStringUTFChars(java, value, text);
  start();
}

static void record(const char *event, const char *path, const char *more) {
  char line[3 * PATH_MAX];
  syscall(SYS_write, trace, line, snprintf(line, sizeof line, "%s\t%s\t%s\n", event, path, more));
}

static bool is_watched(const char *path) {
  return root && *root && strncmp(path, root, strlen(root)) == 0 && (path[strlen(root)] == '/' || !path[strlen(root)]);
}

/* Whether the call may go ahead. If not, errno is set. */
static bool passes(const char *call, const char *path) {
  if (!is_watched(path) || !strstr(calls, call)) {
    return true;
  }
  pthread_mutex_lock(&lock);
  long number = ++count;
  pthread_mutex_unlock(&lock);
  bool is_full = strcmp(action, "ENOSPC") == 0;
  if (fault_at == 0 || number < fault_at || (number > fault_at && !is_full)) {
    return true;
  }
  record("fault", path, call);
  if (strcmp(action, "kill") == 0) {
    kill(getpid(), SIGKILL);
  }
  clock_shift = atol(action);
  errno = is_full ? ENOSPC : EIO;
  return clock_shift != 0;
}

static long done(long result, const char *event, const char *path, const char *more) {
  int before = errno;
  if (result >= 0 && is_watched(path)) {
    record(event, path, more);
  }
  errno = before;
  return result;
}

static void find_path(int descriptor, char path[PATH_MAX]) {
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  ssize_t length = readlink(link, path, PATH_MAX - 1);
  path[length < 0 ? 0 : length] = 0;
}

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

/* A write from the first byte makes the file anew. One that holds a committed transaction is told apart too. */
#define WRITING(descriptor, offset, bytes, length, call)                                                  \
  char path[PATH_MAX];                                                                                    \
  find_path(descriptor, path);                                                                            \
  const char *note = !is_watched(path)                                        ? ""                        \
                     : memmem(bytes, length, "\"status\":\"committed\"", 20) ? "committed"               \
                     : (offset) == 0                                          ? "anew"                    \
                                                                              : "";                       \
  return passes("write", path) ? done(call, "write", path, note) : -1

ssize_t write(int descriptor, const void *bytes, size_t length) {
  WRITING(descriptor, lseek(descriptor, 0, SEEK_CUR), bytes, length, syscall(SYS_write, descriptor, bytes, length));
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t length, off64_t offset) {
  WRITING(descriptor, offset, bytes, length, syscall(SYS_pwrite64, descriptor, bytes, length, offset));
}

ssize_t pwrite(int descriptor, const void *bytes, size_t length, off_t offset) {
  return pwrite64(descriptor, bytes, length, offset);
}

ssize_t sendfile64(int descriptor, int source, off64_t *offset, size_t length) {
  WRITING(descriptor, lseek(descriptor, 0, SEEK_CUR), "", 0, syscall(SYS_sendfile, descriptor, source, offset, length));
}

ssize_t sendfile(int descriptor, int source, off_t *offset, size_t length) {
  return sendfile64(descriptor, source, (off64_t *)offset, length);
}

static jobject call_getter(JNIEnv *java, jobject object, const char *name, const char *signature) {
  return (*java)->CallObjectMethod(java, object, (*java)->GetMethodID(java, (*java)->GetObjectClass(java, object), name, signature));
}

/* The innermost frames of txn's own code on this thread. A thread of Java gets here only from a native method, where it may call back. */
static void find_callers(char callers[PATH_MAX]) {
  JavaVM *machine;
  JNIEnv *java;
  jsize machines = 0;
  __typeof__(JNI_GetCreatedJavaVMs) *list = dlsym(RTLD_DEFAULT, "JNI_GetCreatedJavaVMs");
  if (!list || list(&machine, 1, &machines) || !machines || (*machine)->GetEnv(machine, (void **)&java, JNI_VERSION_1_8) ||
      (*java)->ExceptionCheck(java) || (*java)->PushLocalFrame(java, 128)) {
    return;
  }
  jclass throwable = (*java)->FindClass(java, "java/lang/Throwable");
  jobject here = (*java)->NewObject(java, throwable, (*java)->GetMethodID(java, throwable, "<init>", "()V"));
  jobjectArray frames = call_getter(java, here, "getStackTrace", "()[Ljava/lang/StackTraceElement;");
  for (jsize i = 0; i < (*java)->GetArrayLength(java, frames) && i < 20; i++) {
    jstring frame = call_getter(java, (*java)->GetObjectArrayElement(java, frames, i), "toString", "()Ljava/lang/String;");
    const char *text = (*java)->GetStringUTFChars(java, frame, NULL), *ours = strstr(text, "dev.txn.");
    if (ours) {
      snprintf(callers + strlen(callers), PATH_MAX - strlen(callers), "%s ", ours);
    }
    (*java)->ReleaseStringUTFChars(java, frame, text);
  }
  (*java)->PopLocalFrame(java, NULL);
}

static int sync_by(long system_call, int descriptor) {
  char path[PATH_MAX], callers[PATH_MAX] = "";
  find_path(descriptor, path);
  if (trace >= 0 && is_watched(path)) {
    find_callers(callers);
  }
  return passes("sync", path) ? done(syscall(system_call, descriptor), "sync", path, callers) : -1;
}

int fsync(int descriptor) { return sync_by(SYS_fsync, descriptor); }

int fdatasync(int descriptor) { return sync_by(SYS_fdatasync, descriptor); }

int rename(const char *from, const char *to) {
  return passes("rename", from) ? done(REAL(rename)(from, to), "rename", from, to) : -1;
}

/* With FAULT_APART, as if each folder were on a disk of its own. */
int link(const char *from, const char *to) {
  if (is_apart && is_watched(from)) {
    errno = EXDEV;
    return -1;
  }
  return passes("rename", from) ? done(REAL(link)(from, to), "link", from, to) : -1;
}

int unlink(const char *path) { return passes("unlink", path) ? done(REAL(unlink)(path), "unlink", path, "") : -1; }

int rmdir(const char *path) { return passes("unlink", path) ? done(REAL(rmdir)(path), "unlink", path, "") : -1; }

int mkdir(const char *path, mode_t mode) { return done(REAL(mkdir)(path, mode), "mkdir", path, ""); }

int clock_gettime(clockid_t clock, struct timespec *now) {
  static __typeof__(clock_gettime) *real;
  if (!real) {
    real = REAL(clock_gettime);
  }
  int result = real(clock, now);
  now->tv_sec += clock == CLOCK_REALTIME ? clock_shift : 0;
  return result;
}
