package dev.txn.plugins.http.source;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.txn.api.settings.JsonValue;
import dev.txn.api.settings.NearestName;
import dev.txn.api.settings.SettingException;
import dev.txn.api.source.StreamSettings;
import dev.txn.plugins.http.paging.NextPage;
import dev.txn.plugins.http.paging.Page;
import dev.txn.plugins.http.paging.PageRules;
import dev.txn.plugins.http.transport.RemoteServer;
import dev.txn.plugins.http.transport.UrlTemplate;
import java.net.URI;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out the streams of an API from the pipeline file, and refuses settings that do not fit
 * together.
 */
public final class Endpoints {
  private final ApiSettings common;
  private final StreamSettings streams;

  public Endpoints(ApiSettings common, StreamSettings streams) {
    this.common = common;
    this.streams = streams;
  }

  /** Throws a {@link SettingException} whose key is the stream at fault. */
  public void check() {
    List<Endpoint> all = all();
    Set<String> origins =
        all.stream().map(each -> UrlTemplate.origin(each.server().url())).collect(toSet());
    if ((common.auth() != null || common.headers() != null || common.body() != null)
        && common.url() == null
        && origins.size() > 1) {
      throw refusal(
          "",
          "the streams are on several servers, so it is not clear which may see \"auth\", \"body\""
              + " and \"headers\"",
          "move those into the streams, or give the emitter the \"url\" of their server");
    }
  }

  public boolean usesRefreshToken() {
    return all().stream()
        .anyMatch(each -> each.auth() != null && each.auth().refreshToken() != null);
  }

  /** In the order of the pipeline file. */
  List<Endpoint> all() {
    return (streams.hasNames() ? streams.byName().keySet().stream() : Stream.of(""))
        .map(name -> endpoint(name, List.of()))
        .toList();
  }

  static SettingException refusal(String stream, String message, String hint) {
    return new SettingException(
        stream, (stream.isEmpty() ? "" : "stream \"" + stream + "\": ") + message, hint);
  }

  private Endpoint endpoint(String name, List<String> descendants) {
    ApiSettings.OfStream own =
        streams.settingsOf(name, ApiSettings.OfStream.class).orElse(ApiSettings.OfStream.NONE);
    QueryTemplate query = queryOf(name, own);
    List<String> parentFields =
        query.placeholders().stream().filter(each -> each.contains(".")).toList();
    boolean isComplete =
        parentFields.isEmpty()
            ? streams.isComplete(name)
            : isCompleteChild(name, query, parentOf(name, parentFields, descendants));
    URI url = query.url().fill(Map.of());
    boolean isAtHome = isAtHome(query.url());
    Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    Stream.of(isAtHome ? common.headers() : null, own.headers())
        .filter(Objects::nonNull)
        .forEach(headers::putAll);
    return new Endpoint(
        name,
        query,
        new RemoteServer(url, headers, common.rate(), common.timeout()),
        either(own.auth(), isAtHome ? common.auth() : null),
        rulesOf(name, own, query, isComplete),
        requireNonNullElse(own.timeFormat(), common.timeFormat()),
        isComplete,
        parentFields,
        requireNonNullElse(own.concurrency(), common.concurrency()),
        requireNonNullElse(own.onNotFound(), common.onNotFound()));
  }

  private QueryTemplate queryOf(String name, ApiSettings.OfStream own) {
    String url = either(own.url(), common.url());
    if (url == null) {
      throw refusal(
          name,
          "emitter \"http\" needs \"url\"",
          "write it as in https://api.example.com/orders?since={from}&until={to}");
    }
    String method = own.body() != null ? "POST" : either(own.method(), common.method());
    JsonValue body =
        "GET".equalsIgnoreCase(method)
            ? null
            : either(own.body(), isAtHome(new UrlTemplate(url)) ? common.body() : null);
    return new QueryTemplate(
        body != null || "POST".equalsIgnoreCase(method) ? "POST" : "GET",
        new UrlTemplate(url),
        body == null ? null : QueryTemplate.parse(body));
  }

  /** Whether a stream may have those of the emitter's settings that can hold a secret. */
  private boolean isAtHome(UrlTemplate url) {
    return common.url() == null
        || UrlTemplate.origin(url.fill(Map.of()))
            .equals(UrlTemplate.origin(new UrlTemplate(common.url()).fill(Map.of())));
  }

  private Endpoint parentOf(String name, List<String> fields, List<String> descendants) {
    String parent = Endpoint.streamOf(fields.get(0));
    if (!streams.byName().containsKey(parent)) {
      throw refusal(
          name,
          "{" + fields.get(0) + "} names no stream",
          NearestName.find(parent, streams.byName().keySet())
              .map(near -> "did you mean \"" + near + "\"?")
              .orElse("add \"" + parent + "\" under \"streams\""));
    } else if (fields.stream().anyMatch(field -> !Endpoint.streamOf(field).equals(parent))) {
      throw refusal(
          name,
          "a child has only one parent stream",
          "a grandparent's id is in the parent, as in {comments._parent_id}");
    } else if (descendants.contains(name)) {
      throw refusal(
          name, "it is its own parent", "start from a stream that has no {STREAM.COLUMN}");
    } else if (!common.format().equals("jsonl")) {
      throw refusal(name, "a child stream needs answers in JSON", "leave \"format\" out");
    }
    return endpoint(parent, Stream.concat(descendants.stream(), Stream.of(name)).toList());
  }

  /** The children of all parents are all the children, unless they are asked for by a range. */
  private boolean isCompleteChild(String name, QueryTemplate query, Endpoint parent) {
    if (query.placeholders().contains(QueryTemplate.CURSOR)) {
      throw refusal(
          name,
          "a child stream has no {cursor}",
          "it is read for each record that its parent's cursor brings");
    } else if (streams.isComplete(name) && !parent.isComplete()) {
      throw refusal(
          name,
          "it cannot be complete, since it is read only for the new records of \""
              + parent.name()
              + "\"",
          "set \"complete: false\" for it");
    }
    return requireNonNullElse(
        requireNonNull(streams.byName().get(name)).complete(),
        streams.complete()
            || (parent.isComplete()
                && Collections.disjoint(
                    query.placeholders(), Set.of(QueryTemplate.FROM, QueryTemplate.TO))));
  }

  private PageRules rulesOf(
      String name, ApiSettings.OfStream own, QueryTemplate query, boolean isComplete) {
    NextPage paging = either(own.nextPage(), common.nextPage());
    String errors = either(own.errors(), common.errors());
    if (errors == null
        && query.body() != null
        && query.body().has("query")
        && common.format().equals("jsonl")) {
      errors = Page.USUAL_ERRORS;
    }
    boolean overlaps =
        paging != null
            && paging.offset() != null
            && requireNonNullElse(paging.overlap(), isComplete);
    PageRules rules =
        new PageRules(
            common.format(),
            common.encoding(),
            common.startsWithHeader(),
            either(own.records(), common.records()),
            requireNonNullElse(own.allowMissing(), common.allowMissing()),
            errors,
            paging,
            either(own.nextCursor(), common.nextCursor()),
            isComplete || !name.isEmpty() || query.method().equals("POST") || common.auth() != null,
            isComplete,
            overlaps
                ? streams.keyOf(name).filter(key -> !key.isEmpty()).orElse(List.of("id")).stream()
                    .map(ParentValues::pointerTo)
                    .toList()
                : null);
    if (!rules.isJson() && (!rules.pointers().isEmpty() || rules.paging().offset() != null)) {
      throw refusal(
          name,
          "a JSON Pointer or an offset needs a body in JSON",
          "leave \"format\" out, or page by link or by number");
    } else if (rules.paging().in() == NextPage.Place.BODY && query.method().equals("GET")) {
      throw refusal(
          name,
          "\"next_page\" goes in the body, and a GET has none",
          "set \"body\", or give this stream a \"next_page\" of its own");
    }
    return rules;
  }

  private static <T> @Nullable T either(@Nullable T own, @Nullable T inherited) {
    return own == null ? inherited : own;
  }
}
