package dev.txn.plugins.s3.client;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.io.BlockInputStream;
import dev.txn.plugins.files.source.StoredInput;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;

/**
 * Reads the stored bytes of one version of an object. If the connection breaks, the read resumes on
 * that same version.
 */
public final class ObjectInput implements StoredInput {
  private final S3Requests requests;
  private final S3Address object;
  private final String name;
  private final String etag;
  private final Runnable onChanged;
  private volatile @Nullable ResponseInputStream<GetObjectResponse> body;

  /**
   * Unless {@code onChanged} throws, an object that no longer has the ETag is read as it now is.
   */
  public ObjectInput(
      S3Requests requests, S3Address object, String name, String etag, Runnable onChanged) {
    this.requests = requests;
    this.object = object;
    this.name = name;
    this.etag = etag;
    this.onChanged = onChanged;
  }

  /** Returns an input that fails unless the object still has this ETag. */
  public static ObjectInput pinned(
      S3Requests requests, S3Address object, String name, String etag) {
    return new ObjectInput(
        requests,
        object,
        name,
        etag,
        () -> {
          throw changedMeanwhile(object);
        });
  }

  @Override
  public String name() {
    return name;
  }

  /** Opens the bytes. The stream's failures are unchecked. */
  @Override
  public InputStream open() {
    ResponseInputStream<GetObjectResponse> first =
        get(etag, null)
            .orElseGet(
                () -> {
                  ResponseInputStream<GetObjectResponse> current =
                      get(null, null).orElseThrow(this::goneError);
                  try {
                    onChanged.run();
                  } catch (RuntimeException e) {
                    current.abort();
                    throw e;
                  }
                  return current;
                });
    return new Body(first.response(), 0);
  }

  @Override
  public Version currentVersion() {
    HeadObjectResponse head = requests.head(object).orElseThrow(this::goneError);
    if (!head.eTag().equals(etag)) {
      onChanged.run();
    }
    return new Version(
        head.contentLength(),
        (from, to) ->
            from == to
                ? InputStream.nullInputStream()
                : new Body(getRange(head.eTag(), from, to), from));
  }

  /** Aborts the current read. Any thread may call this. */
  public void abort() {
    Optional.ofNullable(body).ifPresent(ResponseInputStream::abort);
  }

  private Optional<ResponseInputStream<GetObjectResponse>> get(
      @Nullable String match, @Nullable String range) {
    Optional<ResponseInputStream<GetObjectResponse>> found =
        requests.sendAllowing(
            object,
            s3 ->
                s3.getObject(
                    request ->
                        request
                            .bucket(object.bucket())
                            .key(object.key())
                            .ifMatch(match)
                            .range(range)),
            S3Requests.hasStatus(S3Requests.NOT_FOUND, S3Requests.CONDITION_FAILED));
    body = found.orElse(null);
    return found;
  }

  /** Starts to read a part of one version. */
  private GetObjectResponse getRange(String version, long from, long to) {
    GetObjectResponse part =
        get(version, "bytes=" + from + "-" + (to - 1))
            .orElseThrow(() -> changedMeanwhile(object))
            .response();
    if (!Objects.equals(part.eTag(), version) || !Objects.equals(part.contentLength(), to - from)) {
      abort();
      throw changedMeanwhile(object);
    }
    return part;
  }

  private TxnException goneError() {
    return new TxnException(
        ErrorCode.SOURCE_GONE,
        object + " is gone",
        "put it back, or put an empty object in its place to go on without its records. A"
            + " transaction that is not committed can also be given up with txn skip");
  }

  private static TxnException changedMeanwhile(S3Address object) {
    return new TxnException(ErrorCode.SOURCE_BUSY, object + " changed while it was read");
  }

  private final class Body extends BlockInputStream {
    private final GetObjectResponse first;
    private final long end;
    private long position;
    private long resumedAt = -1;

    Body(GetObjectResponse first, long from) {
      this.position = from;
      this.first = first;
      this.end = from + requireNonNullElse(first.contentLength(), -1L);
    }

    @Override
    public int read(byte[] buffer, int offset, int length) {
      while (true) {
        try {
          int count = requireNonNull(body).read(buffer, offset, length);
          if (count < 0 && position < end) {
            throw new EOFException("the answer is cut short");
          }
          position += Math.max(count, 0);
          return count;
        } catch (IOException | SdkException e) {
          abort();
          if (position == resumedAt || position >= end || Thread.currentThread().isInterrupted()) {
            throw new TxnException(
                ErrorCode.SERVER_UNAVAILABLE,
                "cannot read " + object + ": " + e.getMessage(),
                null,
                e);
          }
          resumedAt = position;
          getRange(first.eTag(), position, end);
        }
      }
    }

    @Override
    public void close() throws IOException {
      if (position != end) {
        // Closing would read all the rest first.
        abort();
      } else {
        requireNonNull(body).close();
      }
    }
  }
}
