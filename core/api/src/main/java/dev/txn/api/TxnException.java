package dev.txn.api;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import org.jspecify.annotations.Nullable;

/**
 * A failure that a user can understand: the message has the place and the cause, the hint has the
 * next step, and the {@link ErrorCode} names the failure for scripts.
 *
 * <p>A plugin may also throw {@link IOException}, which counts as {@link Fault#PASSING}, or as
 * {@link Fault#OUTCOME_UNKNOWN} from a commit. Any other exception is a bug and is not retried.
 */
public class TxnException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final ErrorCode code;
  private final Fault fault;
  private final @Nullable String hint;

  /** A failure with no better next step than the engine's own advice. */
  public TxnException(ErrorCode code, String message) {
    this(code, message, null, null);
  }

  /** A failure and what to do about it. */
  public TxnException(ErrorCode code, String message, @Nullable String hint) {
    this(code, message, hint, null);
  }

  /** A failure whose cause is shown under {@code --debug}. */
  public TxnException(
      ErrorCode code, String message, @Nullable String hint, @Nullable Throwable cause) {
    this(code, code.fault(), message, hint, cause);
  }

  /** A failure that the engine is to treat as {@code fault}, whatever is usual for its code. */
  public TxnException(
      ErrorCode code,
      Fault fault,
      String message,
      @Nullable String hint,
      @Nullable Throwable cause) {
    super(message, cause);
    this.code = code;
    this.fault = fault;
    this.hint = hint;
  }

  /** A failure that no code describes. It gets the general code of its kind. */
  public TxnException(Fault fault, String message) {
    this(fault, message, null, null);
  }

  /** A failure that no code describes, and what to do about it. */
  public TxnException(Fault fault, String message, @Nullable String hint) {
    this(fault, message, hint, null);
  }

  /**
   * A failure that takes its code from {@code cause}, or else gets the general code of its kind.
   */
  public TxnException(
      Fault fault, String message, @Nullable String hint, @Nullable Throwable cause) {
    this(codeOf(cause, fault), fault, message, hint, cause);
  }

  /**
   * Wraps an I/O error. The message starts with {@code action}, such as "cannot write out/orders".
   */
  public static TxnException of(Fault fault, String action, IOException cause) {
    return new TxnException(fault, action + ": " + describe(cause), null, cause);
  }

  /** The name of the failure. */
  public ErrorCode code() {
    return code;
  }

  /** The kind of failure. */
  public Fault fault() {
    return fault;
  }

  /** What the user should do next, if the thrower knows. */
  public @Nullable String hint() {
    return hint;
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }

  private static ErrorCode codeOf(@Nullable Throwable cause, Fault fault) {
    if (cause instanceof TxnException typed) {
      return typed.code();
    } else if (cause instanceof NoSuchFileException) {
      return ErrorCode.FILE_NOT_FOUND;
    } else if (cause instanceof AccessDeniedException) {
      return ErrorCode.PERMISSION_DENIED;
    }
    return cause instanceof IOException ? ErrorCode.IO_ERROR : ErrorCode.of(fault);
  }

  // For the commonest errors the JDK's message is only the path, and the exception's class tells
  // the cause.
  private static String describe(IOException e) {
    String message = e.getMessage() == null ? e.getClass().getSimpleName() : e.getMessage();
    if (e instanceof NoSuchFileException) {
      return message + ": no such file or folder";
    } else if (e instanceof AccessDeniedException) {
      return message + ": permission denied";
    } else if (e instanceof FileAlreadyExistsException) {
      return message + ": a file is in the way";
    } else if (e instanceof NotDirectoryException) {
      return message + ": not a folder";
    }
    return message;
  }
}
