package dev.txn.plugins.http;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.source.Collector;
import dev.txn.api.source.EmitterContext;
import dev.txn.api.source.SourceReader;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;

/** Fetches all the pages of one transaction, and passes their records to the collector. */
record Paginator(HttpEmitterFactory.Settings settings, RequestSender sender, EmitterContext context)
    implements SourceReader {
  /** Sees each page after it is collected, and says whether to fetch the next page. */
  interface Watcher {
    boolean shouldContinue(Page page);
  }

  Paginator(HttpEmitterFactory.Settings settings, EmitterContext context) {
    this(
        settings,
        new RequestSender(
            new UrlTemplate(settings.url()), settings.headers(), settings.timeout(), context),
        context);
  }

  @Override
  public void probe() {
    sender.probe();
  }

  void collect(URI first, Collector collector, Watcher watcher) throws IOException {
    NextPage paging = settings.nextPage();
    Set<URI> asked = new HashSet<>();
    long lastContent = -1;
    RequestDeadline deadline =
        RequestDeadline.after(context.attemptTimeout(), RequestDeadline.PIPELINE_TIMEOUT_SETTING);
    for (Optional<URI> next = Optional.of(paging == null ? first : paging.first(first));
        next.isPresent(); ) {
      URI uri = next.get();
      if (!asked.add(uri)) {
        throw pagingLoop(uri, "page " + asked.size() + " leads back to an earlier one");
      }
      RequestSender.Response response =
          sender.send(
              uri, RequestSender.Request.GET, collector.scratchFolder().resolve("body"), deadline);
      Page page =
          new Page(
              settings.encoding() == null ? ResponseBodies.convertToUtf8(response) : response,
              asked.size(),
              settings);
      if (!page.isEmpty()) {
        long content = paging != null && paging.page() != null ? checksum(page) : -1;
        if (content >= 0 && content == lastContent) {
          throw pagingLoop(uri, "page " + asked.size() + " has the same records as the one before");
        }
        lastContent = content;
        collector.collect(page);
      }
      if (paging == null
          && settings.nextCursor() == null
          && page.response().headers().allValues("Link").stream()
              .anyMatch(link -> link.matches("(?i).*rel=\"?next\\b.*"))) {
        context.warn(
            page.name()
                + " names a next page, which is not read. To follow it, set \"next_page: link\"");
      }
      next =
          watcher.shouldContinue(page) && paging != null
              ? paging.after(uri, page)
              : Optional.empty();
    }
  }

  private static long checksum(Page page) throws IOException {
    try (CheckedInputStream in = new CheckedInputStream(page.open(), new CRC32C())) {
      return (in.transferTo(OutputStream.nullOutputStream()) << Integer.SIZE
              | in.getChecksum().getValue())
          & Long.MAX_VALUE;
    }
  }

  private static TxnException pagingLoop(URI uri, String how) {
    return new TxnException(
        ErrorCode.UNEXPECTED_RESPONSE,
        "the pages of " + UrlTemplate.displayUrl(uri) + " form a loop: " + how,
        "check \"next_page\" against the server's documentation");
  }
}
