package dev.txn.cli.console;

import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Turns SIGINT, SIGTERM and SIGHUP into a request to stop. A second signal ends the process at
 * once.
 */
public final class Signals {
  private static final int KILLED_BY_SIGNAL = 128;

  private Signals() {}

  // A shutdown hook could not choose the exit code, so this uses sun.misc.Signal. It does so by
  // reflection, since javac warns of any mention of that class, though the JDK exports it for this
  // purpose.
  public static void onRequestToStop(AtomicBoolean stop) {
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      Object handler =
          Proxy.newProxyInstance(
              Signals.class.getClassLoader(),
              new Class<?>[] {handlerType},
              (proxy, method, arguments) -> {
                if (stop.getAndSet(true)) {
                  // Halting is as safe as SIGKILL: the next run recovers.
                  Runtime.getRuntime()
                      .halt(
                          KILLED_BY_SIGNAL
                              + (int) signal.getMethod("getNumber").invoke(arguments[0]));
                }
                return null;
              });
      for (String name : List.of("INT", "TERM", "HUP")) {
        signal
            .getMethod("handle", signal, handlerType)
            .invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
      }
    } catch (ReflectiveOperationException e) {
      // Without a handler, a signal ends the process at once, and the next run recovers.
    }
  }
}
