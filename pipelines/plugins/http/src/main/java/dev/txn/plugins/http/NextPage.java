package dev.txn.plugins.http;

import static java.util.Objects.requireNonNull;

import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.SettingException;
import java.net.URI;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The setting {@code next_page}, which says how one page leads to the next. Exactly one way of
 * paging must be set.
 */
public record NextPage(
    @Doc("Whether the Link header names the next page, as rel=next.") @Default("false")
        boolean link,
    @Doc("A JSON Pointer to the next page's URL.") @Nullable String url,
    @Doc("A JSON Pointer to the next page's token.") @Nullable String token,
    @Doc("The query parameter that takes the token.") @Nullable String param,
    @Doc(
            "The query parameter that counts pages, from 1 or from its value in the URL, up to the"
                + " first empty one.")
        @Nullable String page) {
  private static final String WAYS =
      "link, {url: /next}, {token: /next, param: cursor} or {page: page}";
  private static final Pattern LINK = Pattern.compile("<([^>]*)>((?:\"[^\"]*\"|[^<\"])*+)");
  private static final Pattern NEXT =
      Pattern.compile("(?i);\\s*rel\\s*=\\s*(?:next\\s*(?:[;,]|$)|\"(?:[^\"]*\\s)?next[\\s\"])");

  public NextPage {
    if ((link ? 1 : 0) + Stream.of(url, token, page).filter(Objects::nonNull).count() != 1
        || (token == null) != (param == null)) {
      throw new SettingException(
          "next_page", "\"next_page\" needs exactly one way of paging", "write " + WAYS);
    }
    JsonPage.requirePointer("url", url);
    JsonPage.requirePointer("token", token);
  }

  /** Reads the short form {@code next_page: link}. */
  public static NextPage shorthand(String word) {
    if (!word.equals("link")) {
      throw new IllegalArgumentException(WAYS);
    }
    return new NextPage(true, null, null, null, null);
  }

  Optional<String> pointer() {
    return Optional.ofNullable(url == null ? token : url);
  }

  /**
   * Returns the URL of the page after {@code current}, which was requested as {@code asked}; empty
   * after the last page. An empty page ends the paging only if pages are numbered.
   */
  Optional<URI> after(URI asked, Page current) {
    if (page != null) {
      long number =
          UrlTemplate.parameter(asked, page)
              .filter(text -> text.matches("\\d{1,18}"))
              .map(Long::valueOf)
              .orElse(1L);
      return current.isEmpty()
          ? Optional.empty()
          : Optional.of(UrlTemplate.withParameter(asked, page, Long.toString(number + 1)));
    } else if (token != null) {
      return current
          .text(token)
          .map(value -> UrlTemplate.withParameter(asked, requireNonNull(param), value));
    }
    Optional<String> reference =
        url != null
            ? current.text(url)
            : current.response().headers().allValues("Link").stream()
                .flatMap(header -> LINK.matcher(header).results())
                .filter(each -> NEXT.matcher(each.group(2)).find())
                .map(each -> each.group(1))
                .findFirst();
    return reference.map(found -> UrlTemplate.resolve(current.response().uri(), found));
  }

  URI first(URI given) {
    return page == null || UrlTemplate.parameter(given, page).isPresent()
        ? given
        : UrlTemplate.withParameter(given, page, "1");
  }
}
