package dev.txn.plugins.http;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.source.Attempt;
import dev.txn.api.source.Collector;
import dev.txn.api.source.Cursor;
import dev.txn.api.source.OpaqueEmitter;
import java.io.IOException;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads the pages of an API from a cursor onwards, and returns the new cursor. The attempt fails
 * unless a new cursor lies past all the records read, since the next transaction would repeat them.
 */
final class CursorEmitter implements OpaqueEmitter<Cursor> {
  private final Paginator pages;
  private final UrlTemplate urlTemplate;
  private final String pointer;

  /**
   * The query parameter that takes the cursor; null if the URL has a placeholder for the cursor.
   */
  private final @Nullable String parameter;

  private String position = "";

  /** The name of the last page whose records no cursor covers yet; null if there is none. */
  private @Nullable String uncoveredPage;

  CursorEmitter(HttpEmitterFactory.Settings settings, Paginator pages) {
    NextPage paging = settings.nextPage();
    String token = paging == null || settings.nextCursor() != null ? null : paging.token();
    String where = token == null ? settings.nextCursor() : token;
    this.pages = pages;
    this.urlTemplate = new UrlTemplate(settings.url());
    this.parameter =
        token == null || urlTemplate.hasPlaceholder("cursor")
            ? null
            : requireNonNull(paging).param();
    if (where == null
        || urlTemplate.hasPlaceholder("from")
        || urlTemplate.hasPlaceholder("to")
        || (parameter == null && !urlTemplate.hasPlaceholder("cursor"))) {
      throw new TxnException(
          ErrorCode.INVALID_PIPELINE,
          "with the coordinator \"cursor\", \"url\" must have {cursor} and neither {from} nor {to},"
              + " and \"next_cursor\" must say where the answer has the next one",
          "write as in \"next_cursor: /next\", or for the last record's id, \"next_cursor:"
              + " /data/-/id\"");
    }
    this.pointer = where;
  }

  @Override
  public Cursor emitBatch(Attempt attempt, Cursor cursor, Collector collector) throws IOException {
    position = cursor.from();
    uncoveredPage = null;
    URI first = urlTemplate.fill(Map.of("cursor", position));
    pages.collect(
        parameter == null || position.isEmpty()
            ? first
            : UrlTemplate.withParameter(first, parameter, position),
        collector,
        page -> {
          Optional<String> next = page.text(pointer).filter(found -> !found.equals(position));
          if (next.isPresent()) {
            uncoveredPage = null;
          } else if (!page.isEmpty()) {
            uncoveredPage = page.name();
          }
          position = next.orElse(position);
          // A feed that has no more gives the same cursor back, with no records.
          boolean isAtEnd = page.isEmpty() && next.isEmpty() && page.text(pointer).isPresent();
          return !isAtEnd && !(collector.isReplay() && next.equals(Optional.of(cursor.to())));
        });
    if (uncoveredPage != null) {
      throw new TxnException(
          ErrorCode.BAD_CURSOR,
          uncoveredPage
              + " has records but no new cursor at "
              + pointer
              + ", so the next transaction would repeat them",
          "set \"next_cursor\" to a value that the last page has too, such as the last record's id:"
              + " /data/-/id");
    }
    return new Cursor(cursor.from(), position);
  }

  @Override
  public void probe() {
    pages.probe();
  }
}
