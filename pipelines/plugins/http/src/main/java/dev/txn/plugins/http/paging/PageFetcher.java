package dev.txn.plugins.http.paging;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.source.EmitterContext;
import dev.txn.plugins.http.transport.RequestDeadline;
import dev.txn.plugins.http.transport.RequestSender;
import dev.txn.plugins.http.transport.Response;
import dev.txn.plugins.http.transport.ResponseBodies;
import dev.txn.plugins.http.transport.UrlTemplate;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Fetches the pages of one stream, each with its own retries. Any thread may call it. */
public final class PageFetcher {
  private final RequestSender sender;
  private final PageRules rules;
  private final EmitterContext context;
  private final Set<String> warned = ConcurrentHashMap.newKeySet();

  public PageFetcher(RequestSender sender, PageRules rules, EmitterContext context) {
    this.sender = sender;
    this.rules = rules;
    this.context = context;
  }

  PageRules rules() {
    return rules;
  }

  /** {@code label} follows the URL in the page's name. */
  Page fetch(PageQuery query, String label, Path file, RequestDeadline deadline) {
    Page page =
        context.retry(
            () -> {
              try {
                Response response = sender.send(query.toRequest(), file, deadline);
                return new Page(
                    rules.encoding() == null ? ResponseBodies.convertToUtf8(response) : response,
                    UrlTemplate.displayUrl(response.uri()) + label,
                    rules,
                    sender.redactor());
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            });
    if (rules.nextPage() == null && rules.nextCursor() == null) {
      reportSignOfMore(page);
    }
    if (page.hasUnreadErrors()) {
      warnOnce(
          page,
          " has errors beside its records. If those mean that records are missing, set \"errors:"
              + " /errors\"");
    }
    return page;
  }

  /** A pointer that finds nothing ends the list, so a misspelt one would go unnoticed. */
  void reportMisspeltPointer(Page first) throws IOException {
    String pointer = rules.paging().token() == null ? rules.paging().url() : rules.paging().token();
    if (pointer == null || !first.lacks(pointer)) {
      return;
    }
    String finding = " has nothing at " + pointer + ", so no next page is read. ";
    String hint =
        "correct \"next_page\". If it is right, and this is the only page, add \"optional: true\""
            + " there";
    Optional<String> namedAlike = first.findValueNamedLike(pointer);
    Optional<String> likely =
        first
            .findSignOfMore()
            .or(() -> namedAlike)
            .or(() -> NextPage.linkIn(first.response().headers()).map(link -> "its Link header"));
    List<String> texts = likely.isPresent() ? List.of() : first.pointersToOtherTexts();
    if (likely.isPresent()) {
      reportUnreadPages(first, finding + "Did you mean " + likely.get() + "?", hint);
    } else if (!texts.isEmpty()) {
      finding += "Its next page may be named at " + String.join(" or ", texts);
      if (rules.isComplete()) {
        reportUnreadPages(first, finding, hint);
      }
      warnOnce(first, finding + "; " + hint);
    }
  }

  /** Pipelines that 0.1.0 could run get a warning, as they did then. */
  private void reportUnreadPages(Page page, String finding, String hint) {
    if (rules.isStrict()) {
      throw new TxnException(ErrorCode.UNEXPECTED_RESPONSE, page.name() + finding, hint);
    }
    warnOnce(page, finding);
  }

  private void reportSignOfMore(Page page) {
    String hint = "to read only the first page, set \"next_page: none\"";
    if (NextPage.linkIn(page.response().headers()).isPresent()) {
      reportUnreadPages(
          page,
          " names a next page, which is not read. To follow it, set \"next_page: link\"",
          hint);
      return;
    }
    try {
      page.findSignOfMore()
          .ifPresent(
              pointer ->
                  reportUnreadPages(
                      page,
                      " says at "
                          + pointer
                          + " that more pages follow, which are not read. Set \"next_page\" as"
                          + " txn-apis(7) shows, or \"next_page: none\" if one page is enough",
                      hint));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void warnOnce(Page page, String finding) {
    if (warned.add(finding)) {
      context.warn(page.name() + finding);
    }
  }
}
